//! A real S3 server with a public bucket, behind a proxy that can fail or hold any request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action, UrlStyle};

use crate::github::http::{Request, Response, listen};
use crate::harness::stores::StoreServer;

/// What the proxy does with a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Passed,
    /// It is answered with this status, and not carried out.
    Refused(u16),
    /// It is carried out, and then the connection breaks.
    Unanswered,
}

type Hook = Arc<dyn Fn(usize, &mut Request) -> Fate + Send + Sync>;

pub struct Bucket {
    server: Arc<StoreServer>,
    proxy: String,
    log: Arc<Mutex<Vec<String>>>,
    hook: Arc<Mutex<Hook>>,
}

impl Bucket {
    /// Tests that run at the same time share the server, so each needs a prefix of its own.
    pub fn start() -> Self {
        static RUNNING: Mutex<Weak<StoreServer>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap();
        let server = running.upgrade().unwrap_or_else(|| Arc::new(StoreServer::s3_with("site")));
        *running = Arc::downgrade(&server);

        let log = Arc::<Mutex<Vec<String>>>::default();
        let hook = Arc::new(Mutex::<Hook>::new(Arc::new(|_, _| Fate::Passed)));
        let host = variable(&server, "AWS_ENDPOINT_URL").replace("http://", "");
        let (requests, current_hook) = (log.clone(), hook.clone());
        let proxy = listen(move |request| {
            let index = {
                let mut requests = requests.lock().unwrap();
                let part = request.query("partNumber");
                requests.push(format!("{} {} {part}", request.method, request.path).trim().into());
                requests.len() - 1
            };
            let hook = current_hook.lock().unwrap().clone();
            match hook(index, request) {
                Fate::Passed => request.forward(&host).ok(),
                Fate::Unanswered => request.forward(&host).ok().and(None),
                Fate::Refused(status) => {
                    std::io::copy(&mut request.body, &mut std::io::sink()).ok()?;
                    Some(Response::new(status, ""))
                }
            }
        });
        Self { server, proxy, log, hook }
    }

    /// The variables with which fatship publishes through the proxy.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let secrets = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
        let mut variables = secrets.map(|name| (name, variable(&self.server, name))).to_vec();
        variables.push(("AWS_ENDPOINT_URL", self.proxy.clone()));
        variables
    }

    /// The address from which clients read a prefix.
    pub fn url(&self, prefix: &str) -> String {
        format!(
            "{}/site/{}",
            variable(&self.server, "AWS_ENDPOINT_URL"),
            prefix.replace(' ', "%20")
        )
    }

    /// Calls `hook` before each request, with its place among [`Self::requests`].
    pub fn before(&self, hook: impl Fn(usize, &mut Request) -> Fate + Send + Sync + 'static) {
        *self.hook.lock().unwrap() = Arc::new(hook);
    }

    /// The requests since the last call, each as `METHOD PATH` with any part's number.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    /// The size of each file under a prefix.
    pub fn files(&self, prefix: &str) -> BTreeMap<String, u64> {
        let of_server = |name| variable(&self.server, name);
        let endpoint = of_server("AWS_ENDPOINT_URL").parse().unwrap();
        let bucket = rusty_s3::Bucket::new(endpoint, UrlStyle::Path, "site", "us-east-1").unwrap();
        let user =
            Credentials::new(of_server("AWS_ACCESS_KEY_ID"), of_server("AWS_SECRET_ACCESS_KEY"));
        let mut list = bucket.list_objects_v2(Some(&user));
        list.with_prefix(format!("{prefix}/"));
        let listing = curl(&[list.sign(std::time::Duration::from_secs(600)).as_str()]);
        let found = ListObjectsV2::parse_response(&listing).unwrap().contents;
        found
            .into_iter()
            .map(|file| (file.key[prefix.len() + 1..].into(), file.size.unwrap()))
            .collect()
    }
}

fn variable(server: &StoreServer, name: &str) -> String {
    server.variables.iter().find(|(own, _)| *own == name).unwrap().1.clone()
}

pub fn curl(args: &[&str]) -> String {
    crate::harness::run(
        "curl",
        &[&["--silent", "--show-error", "--fail", "--noproxy", "*"], args].concat(),
    )
}
