package dabwright;

import java.io.File;
import java.net.URI;
import org.apache.hadoop.fs.Path;

/** The scheme dbfs:, and so every path with no scheme. None of them leads out of the embedded workspace's folder. */
public class Dbfs extends PlainFiles {
    private static final String[] ROOTS = {"/Volumes", "/__tables", ""};

    public URI getUri() {
        return URI.create("dbfs:///");
    }

    protected Path getInitialWorkingDirectory() {
        return new Path("dbfs:/");
    }

    public Path getHomeDirectory() {
        return getInitialWorkingDirectory();
    }

    public File pathToFile(Path path) {
        checkPath(path);
        String name = new Path(getWorkingDirectory(), path).toUri().getPath();
        if ((name.replace('\\', '/') + "/").contains("/../")) {
            throw new IllegalArgumentException(path + " leads out of DBFS");
        }
        int index = 0;
        while (!(name + "/").startsWith(ROOTS[index] + "/")) {
            index++;
        }
        return new File(System.getProperty("dabwright.dbfs" + ROOTS[index]), name.substring(ROOTS[index].length()));
    }
}
