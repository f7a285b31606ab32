package dabwright;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.CopyOption;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** This machine's files. Hadoop's own class starts chmod, ls or winutils.exe for each one, and this starts nothing. */
public class PlainFiles extends RawLocalFileSystem {
    private static final long BLOCK_BYTES = 128L << 20;
    private static final Object RENAMING = new Object();

    public String getScheme() {
        return getUri().getScheme();
    }

    public void setPermission(Path path, FsPermission permission) {}

    public void setOwner(Path path, String user, String group) {}

    protected boolean mkOneDirWithMode(Path path, File folder, FsPermission permission) throws IOException {
        return folder.isDirectory() || toChange(path).mkdirs();
    }

    protected OutputStream createOutputStreamWithMode(Path path, boolean append, FsPermission mode) throws IOException {
        toChange(path);
        return super.createOutputStreamWithMode(path, append, mode);
    }

    public boolean delete(Path path, boolean recursive) throws IOException {
        toChange(path);
        return super.delete(path, recursive);
    }

    /** Spark may read any file of this machine, and changes only the embedded workspace's. */
    private File toChange(Path path) throws IOException {
        File file = pathToFile(path);
        File workspace = new File(System.getProperty("dabwright.dbfs")).getParentFile();
        // Either will do: a volume may be a link that the user made, and Spark resolves the links in its own paths.
        if (file.toPath().normalize().startsWith(workspace.toPath().normalize())
            || file.getCanonicalFile().toPath().startsWith(workspace.getCanonicalFile().toPath())) {
            return file;
        }
        // Delta would replace the message of an IOException.
        throw new IllegalArgumentException(path + " is outside the embedded workspace: write to a path in /Volumes");
    }

    public boolean supportsSymlinks() {
        return false;
    }

    public FileStatus getFileLinkStatus(Path path) throws IOException {
        return getFileStatus(path);
    }

    public FileStatus getFileStatus(Path path) throws IOException {
        File file = pathToFile(path);
        long modified = file.lastModified();
        boolean isFolder = file.isDirectory();
        long length = isFolder ? 0 : file.length();
        if (!file.exists()) {
            throw new FileNotFoundException("File " + path + " does not exist");
        }
        String user = System.getProperty("user.name");
        FsPermission all = new FsPermission((short) 511);
        return new FileStatus(length, isFolder, 1, BLOCK_BYTES, modified, modified, all, user, user, makeQualified(path));
    }

    public FileStatus[] listStatus(Path path) throws IOException {
        String[] names = pathToFile(path).list();
        if (names == null) {
            FileStatus status = getFileStatus(path);
            if (status.isDirectory()) {
                throw new IOException("Folder " + path + " cannot be read");
            }
            return new FileStatus[] {status};
        }
        java.util.Arrays.sort(names);
        List found = new ArrayList();
        for (String name : names) {
            try {
                found.add(getFileStatus(new Path(path, new Path(null, null, name))));
            } catch (FileNotFoundException deletedMeanwhile) {
                continue;
            }
        }
        return (FileStatus[]) found.toArray(new FileStatus[0]);
    }

    /** As in HDFS, it never replaces a file. That is how Delta notices two commits of one version. */
    public boolean rename(Path from, Path to) throws IOException {
        synchronized (RENAMING) {
            File source = toChange(from);
            File target = toChange(to);
            if (target.isDirectory()) {
                target = new File(target, source.getName());
            }
            if (target.exists() || !source.exists()) {
                return false;
            }
            target.getParentFile().mkdirs();
            Files.move(source.toPath(), target.toPath(), new CopyOption[0]);
            return true;
        }
    }
}
