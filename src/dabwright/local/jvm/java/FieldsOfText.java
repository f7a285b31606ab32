package dabwright;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.util.Iterator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.SemiStructuredExtract;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.None$;
import scala.Tuple3;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** Databricks' column:field on JSON text. Spark parses it, but takes only a VARIANT. */
public class FieldsOfText extends AbstractFunction1 {
    static final String FUNCTION = "dabwright_field";
    private static final Pattern STEP = Pattern.compile("\\.([^.\\[]+)|\\[['\"](.*?)['\"]\\]|\\[(\\d+)\\]");
    private static final ObjectMapper JSON = new ObjectMapper()
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .setNodeFactory(new JsonNodeFactory(true));

    public Object apply(Object given) {
        SparkSessionExtensions extensions = (SparkSessionExtensions) given;
        ExpressionInfo about = new ExpressionInfo("dabwright.FieldsOfText", FUNCTION);
        extensions.injectFunction(new Tuple3(new FunctionIdentifier(FUNCTION), about, new ByType()));
        extensions.injectHintResolutionRule(new AbstractFunction1() {
            public Object apply(Object session) {
                return new Postpone();
            }
        });
        return BoxedUnit.UNIT;
    }

    /** The column's type is not known yet, and Spark builds a function only once it is. */
    static class Postpone extends Rule {
        public TreeNode apply(TreeNode plan) {
            return ((LogicalPlan) plan).resolveExpressions(new AsCall());
        }
    }

    static class AsCall extends AbstractPartialFunction {
        public boolean isDefinedAt(Object expression) {
            return expression instanceof SemiStructuredExtract;
        }

        public Object apply(Object expression) {
            SemiStructuredExtract found = (SemiStructuredExtract) expression;
            Object path = Literal$.MODULE$.apply((Object) found.field());
            Seq arguments = new $colon$colon(found.child(), new $colon$colon(path, Nil$.MODULE$));
            return UnresolvedFunction$.MODULE$.apply(FUNCTION, arguments, false);
        }
    }

    static class ByType extends AbstractFunction1 {
        public Object apply(Object given) {
            Seq arguments = (Seq) given;
            Expression column = (Expression) arguments.apply(0);
            if (!(column.dataType() instanceof StringType)) {
                return new SemiStructuredExtract(column, arguments.apply(1).toString());
            }
            return new StaticInvoke(
                FieldsOfText.class, DataTypes.StringType, "extract", arguments, Nil$.MODULE$, true, true, true, None$.MODULE$);
        }
    }

    /** Text that is not JSON, a missing field and JSON's null each give NULL. */
    public static UTF8String extract(UTF8String text, UTF8String path) {
        JsonNode node;
        try {
            node = (JsonNode) JSON.readTree(text.toString());
        } catch (IOException notJson) {
            return null;
        }
        Matcher step = STEP.matcher(path.toString());
        for (int start = 1; start < step.regionEnd(); start = step.end()) {
            if (!step.find(start) || step.start() != start) {
                throw new IllegalArgumentException("the path " + path + " is not available locally");
            }
            if (step.group(3) != null) {
                node = (JsonNode) node.path(Integer.parseInt(step.group(3)));
            } else if (step.group(2) != null) {
                node = (JsonNode) node.path(step.group(2));
            } else {
                node = inAnyCase(node, step.group(1));
            }
        }
        if (node.isMissingNode() || node.isNull()) {
            return null;
        }
        return UTF8String.fromString(node.isValueNode() ? node.asText() : node.toString());
    }

    private static JsonNode inAnyCase(JsonNode node, String name) {
        String match = null;
        for (Iterator keys = node.fieldNames(); keys.hasNext(); ) {
            String key = (String) keys.next();
            if (key.equalsIgnoreCase(name)) {
                if (match != null) {
                    throw new IllegalArgumentException(name + " matches " + match + " and " + key + ": write ['" + key + "']");
                }
                match = key;
            }
        }
        return (JsonNode) node.path(match == null ? name : match);
    }
}
