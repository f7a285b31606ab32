package dabwright;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.connect.service.SessionKey;
import org.apache.spark.sql.connect.service.SparkConnectService$;

/** Spark Connect. It prints its port, then obeys the lines of standard input, and ends with them. */
public class Server {
    public static void main(String[] arguments) {
        PrintStream keeper = System.out;
        System.setOut(System.err);
        try {
            SparkSession spark = SparkSession.builder().getOrCreate();
            SparkConnectService$.MODULE$.start(spark.sparkContext());
            keeper.println("port " + SparkConnectService$.MODULE$.localPort());
            keeper.flush();
            // The metastore takes seconds to open, and so does the first task's client.
            spark.sharedState().externalCatalog().databaseExists("default");
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in));
            for (String order = orders.readLine(); order != null; order = orders.readLine()) {
                obey(order.split(" "), spark);
            }
        } catch (Throwable error) {
            error.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private static void obey(String[] order, SparkSession spark) {
        try {
            if (order[0].equals("close")) {
                SparkConnectService$.MODULE$.sessionManager().closeSession(new SessionKey(order[1], order[2]), false);
            } else {
                spark.catalog().clearCache();
            }
        } catch (Exception error) {
            error.printStackTrace();
        }
    }
}
