package dabwright;

import org.apache.hadoop.fs.LocalFileSystem;

/** The scheme file:, for which Hadoop insists on this type. It leaves no checksum files beside the user's. */
public class LocalFiles extends LocalFileSystem {
    public LocalFiles() {
        super(new PlainFiles());
        setWriteChecksum(false);
        setVerifyChecksum(false);
    }
}
