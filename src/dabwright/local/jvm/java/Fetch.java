package dabwright;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.net.Authenticator;
import java.net.PasswordAuthentication;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.ivy.Ivy;
import org.apache.ivy.core.module.descriptor.Artifact;
import org.apache.ivy.core.module.descriptor.DefaultArtifact;
import org.apache.ivy.core.module.id.ModuleRevisionId;
import org.apache.ivy.core.report.ArtifactDownloadReport;
import org.apache.ivy.core.resolve.DownloadOptions;
import org.apache.ivy.core.settings.IvySettings;
import org.apache.ivy.plugins.resolver.IBiblioResolver;
import org.apache.ivy.util.DefaultMessageLogger;
import org.apache.ivy.util.Message;

/** Gets one jar with Ivy, as Spark does. Arguments: a folder and GROUP:NAME:VERSION. Standard input has properties. */
public class Fetch {
    public static void main(String[] arguments) throws Exception {
        System.getProperties().load(System.in);
        trust(System.getProperty("certificates").split(","));
        IvySettings settings = new IvySettings();
        settings.setDefaultIvyUserDir(new File(arguments[0]));
        IBiblioResolver resolver = new IBiblioResolver();
        resolver.setName("repository");
        resolver.setM2compatible(true);
        resolver.setChecksums("");
        if (System.getProperty("mirror") != null) {
            resolver.setRoot(System.getProperty("mirror"));
        }
        if (System.getProperty("mirror.user") != null) {
            Authenticator.setDefault(new Login());
        }
        settings.addResolver(resolver);
        Ivy ivy = Ivy.newInstance(settings);
        ivy.getLoggerEngine().pushLogger(new DefaultMessageLogger(Message.MSG_DEBUG));
        ivy.pushContext();
        String[] name = arguments[1].split(":");
        ModuleRevisionId module = ModuleRevisionId.newInstance(name[0], name[1], name[2]);
        Artifact[] jar = {new DefaultArtifact(module, null, name[1], "jar", "jar")};
        ArtifactDownloadReport report = resolver.download(jar, new DownloadOptions()).getArtifactsReports()[0];
        System.exit(report.getLocalFile() == null ? 1 : 0);
    }

    static class Login extends Authenticator {
        protected PasswordAuthentication getPasswordAuthentication() {
            if (!System.getProperty("mirror.host").equalsIgnoreCase(getRequestingHost())) {
                return null;
            }
            char[] password = System.getProperty("mirror.password").toCharArray();
            return new PasswordAuthentication(System.getProperty("mirror.user"), password);
        }
    }

    /** This Java knows nothing of the system's certificates. */
    private static void trust(String[] certificates) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        for (int index = 0; index < certificates.length; index++) {
            try {
                byte[] encoded = Base64.getDecoder().decode(certificates[index]);
                Certificate certificate = factory.generateCertificate(new ByteArrayInputStream(encoded));
                store.setCertificateEntry("ca" + index, certificate);
            } catch (java.security.cert.CertificateException tooOddForJava) {
                continue;
            }
        }
        TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
        managers.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        SSLContext.setDefault(context);
    }
}
