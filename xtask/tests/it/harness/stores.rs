//! Real servers for a shared cache and for releases, on loopback: nginx, and SeaweedFS as an S3 server.
//!
//! The benchmark uses them too.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Every secret of these servers has this in it, so that a test can look for a leak.
pub const SECRET: &str = "sesame";

const START_TIME: Duration = Duration::from_secs(120);

/// A server, which ends when this is dropped.
pub struct StoreServer {
    process: Child,
    pub dir: tempfile::TempDir,
    /// The variables with which fatship reads and may write it.
    pub variables: Vec<(&'static str, String)>,
}

impl StoreServer {
    /// nginx with PUT behind a password. Its files are under `files/team` in its folder.
    pub fn nginx() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let [port] = free_ports();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        let config = format!(
            "daemon off; master_process off; pid pid; events {{}}
            http {{
                access_log off; {temporary}
                server {{
                    listen 127.0.0.1:{port}; root files;
                    dav_methods PUT; create_full_put_path on; client_max_body_size 512m;
                    auth_basic cache; auth_basic_user_file users;
                }}
            }}"
        );
        fs::write(dir.path().join("nginx.conf"), config).unwrap();
        fs::write(dir.path().join("users"), format!("builder:{{PLAIN}}open/{SECRET}\n")).unwrap();
        let mut nginx = Command::new(program("FATSHIP_TEST_NGINX"));
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(dir.path());
        let address = format!("http://builder:open%2F{SECRET}@127.0.0.1:{port}/team");
        let mut server = Self::start(nginx, dir, vec![("FATSHIP_REMOTE_CACHE", address)]);
        server.wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }

    /// SeaweedFS with the bucket `cache`, which answers only signed requests.
    pub fn s3() -> Self {
        Self::s3_with("cache")
    }

    /// SeaweedFS with one bucket. If that is `site`, anyone may read its files.
    pub fn s3_with(bucket: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let id = format!("id-{SECRET}");
        let key = format!("key/{SECRET}+");
        let users = serde_json::json!({ "identities": [{
            "name": "builder",
            "credentials": [{ "accessKey": id, "secretKey": key }],
            "actions": ["Admin", "Read", "List", "Write"],
        }, {
            "name": "anonymous",
            "actions": ["Read:site"],
        }] });
        fs::write(dir.path().join("users.json"), users.to_string()).unwrap();

        let mut weed = Command::new(program("FATSHIP_TEST_WEED"));
        weed.args(["server", "-s3", "-s3.config=users.json", "-dir=.", "-ip=127.0.0.1"]);
        weed.args(["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=64"]);
        weed.args(["-volume.minFreeSpace=100MiB", "-s3.port.iceberg=0"]);
        weed.args(["-filer.localSocket=filer.socket", "-s3.localSocket=s3.socket"]);
        let ports: [u16; 8] = free_ports();
        for (part, ports) in ["s3", "master", "volume", "filer"].iter().zip(ports.chunks(2)) {
            weed.arg(format!("-{part}.port={}", ports[0]));
            weed.arg(format!("-{part}.port.grpc={}", ports[1]));
        }
        let endpoint = format!("http://127.0.0.1:{}", ports[0]);
        let variables = vec![
            ("FATSHIP_REMOTE_CACHE", "s3://cache/our team".to_owned()),
            ("AWS_ENDPOINT_URL", endpoint.clone()),
            ("AWS_ACCESS_KEY_ID", id.clone()),
            ("AWS_SECRET_ACCESS_KEY", key.clone()),
        ];
        let mut server = Self::start(weed, dir, variables);
        let put = |path: &str, body: &str| {
            let mut curl = Command::new("curl");
            curl.args(["--silent", "--fail", "--noproxy", "*", "--request", "PUT", "--data", body]);
            curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", &format!("{id}:{key}")]);
            curl.args([
                "--header",
                "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                "--header",
                "Content-Type: text/plain",
            ]);
            curl.arg(format!("{endpoint}/{path}")).output().unwrap().status.success()
        };
        server.wait_until(|| put(bucket, ""));
        // It answers some seconds before it can store a file, and then makes its volumes.
        let assign = format!("http://127.0.0.1:{}/dir/assign?collection={bucket}", ports[2]);
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--fail", "--noproxy", "*", &assign]);
        server.wait_until(|| curl.output().unwrap().status.success());
        for name in ["first", "second"] {
            server.wait_until(|| put(&format!("{bucket}/{name}"), &"0".repeat(4096)));
        }
        server
    }

    fn start(
        mut command: Command,
        dir: tempfile::TempDir,
        variables: Vec<(&'static str, String)>,
    ) -> Self {
        let log = fs::File::create(dir.path().join("log")).unwrap();
        command.current_dir(&dir).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        Self { process: command.spawn().unwrap(), dir, variables }
    }

    fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_ready() {
            let is_running = self.process.try_wait().unwrap().is_none();
            let log = || fs::read_to_string(self.dir.path().join("log")).unwrap();
            assert!(is_running && start.elapsed() < START_TIME, "{}", log());
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for StoreServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn program(variable: &str) -> String {
    let path = std::env::var(variable).ok().filter(|path| Path::new(path).is_file());
    path.unwrap_or_else(|| panic!("set {variable}, as .ci/install does"))
}

/// Ports below those that the system hands out by itself, so that no other test takes them meanwhile.
fn free_ports<const N: usize>() -> [u16; N] {
    static NEXT: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 200) as u16 * 100;
    let ports =
        std::iter::repeat_with(|| first + NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    let mut free = ports.filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    [(); N].map(|()| free.next().unwrap())
}
