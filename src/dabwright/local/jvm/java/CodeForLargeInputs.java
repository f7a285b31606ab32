package dabwright;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.internal.SQLConf;
import scala.collection.Iterator;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** Compiling a query takes longer than interpreting it over a few rows, so only one with much to read is compiled. */
public class CodeForLargeInputs extends AbstractFunction1 {
    static final double LARGE_BYTES = 1 << 20;

    public Object apply(Object extensions) {
        ((SparkSessionExtensions) extensions).injectPlannerStrategy(new AbstractFunction1() {
            public Object apply(Object session) {
                return new Chooser();
            }
        });
        return BoxedUnit.UNIT;
    }

    /** It plans nothing, but it sees each whole query just before it runs. */
    static class Chooser extends SparkStrategy {
        public Seq apply(LogicalPlan plan) {
            if (plan instanceof ReturnAnswer) {
                SQLConf settings = SQLConf.get();
                boolean isLarge = false;
                for (Iterator leaves = plan.collectLeaves().iterator(); leaves.hasNext(); ) {
                    double bytes = sizeOf((LogicalPlan) leaves.next());
                    isLarge |= bytes > LARGE_BYTES && bytes < settings.defaultSizeInBytes();
                }
                settings.setConfString("spark.sql.codegen.wholeStage", String.valueOf(isLarge));
                settings.setConfString("spark.sql.codegen.factoryMode", isLarge ? "FALLBACK" : "NO_CODEGEN");
            }
            return Nil$.MODULE$;
        }

        private static double sizeOf(LogicalPlan leaf) {
            try {
                return leaf.stats().sizeInBytes().doubleValue();
            } catch (Exception hasNone) {
                return 0;
            }
        }
    }
}
