package dabwright;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/** Delta's parser drops a statement's parameters. With this extension on both sides of it, they reach Spark's. */
public class Parameters extends AbstractFunction1 {
    static final ThreadLocal GIVEN = new ThreadLocal();

    public Object apply(Object extensions) {
        ((SparkSessionExtensions) extensions).injectParser(new AbstractFunction2() {
            public Object apply(Object session, Object parser) {
                Class[] interfaces = {ParserInterface.class};
                return Proxy.newProxyInstance(Parameters.class.getClassLoader(), interfaces, new Carrier((ParserInterface) parser));
            }
        });
        return BoxedUnit.UNIT;
    }

    static class Carrier implements InvocationHandler {
        private final ParserInterface parser;

        Carrier(ParserInterface parser) {
            this.parser = parser;
        }

        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            ParameterContext given = (ParameterContext) GIVEN.get();
            GIVEN.set(method.getName().equals("parsePlanWithParameters") ? arguments[1] : null);
            try {
                if (given != null && method.getName().equals("parsePlan")) {
                    return parser.parsePlanWithParameters((String) arguments[0], given);
                }
                return method.invoke(parser, arguments);
            } catch (InvocationTargetException error) {
                throw error.getCause();
            } finally {
                GIVEN.set(given);
            }
        }
    }
}
