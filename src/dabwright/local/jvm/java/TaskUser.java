package dabwright;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.internal.SQLConf;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** current_user is the task's user. With no parentheses, only Spark can tell it from a column of that name. */
public class TaskUser extends AbstractFunction1 {
    public Object apply(Object extensions) {
        ((SparkSessionExtensions) extensions).injectPostHocResolutionRule(new AbstractFunction1() {
            public Object apply(Object session) {
                return new Fill();
            }
        });
        return BoxedUnit.UNIT;
    }

    static class Fill extends Rule {
        public TreeNode apply(TreeNode plan) {
            return ((LogicalPlan) plan).resolveExpressions(new AsName());
        }
    }

    static class AsName extends AbstractPartialFunction {
        public boolean isDefinedAt(Object expression) {
            return expression instanceof CurrentUser;
        }

        public Object apply(Object expression) {
            return Literal$.MODULE$.apply((Object) SQLConf.get().getConfString("dabwright.user", "dabwright"));
        }
    }
}
