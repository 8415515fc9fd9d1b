//! Collects the names that would reveal whose PC this is, so that a report can leave them out.

use fatship_gpu::probe::Machine;

/// This PC's own names.
pub struct Identity {
    pub home_folders: Vec<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
    /// The GPUs' unique ids, in each form in which a log may print them.
    pub serials: Vec<String>,
}

impl Identity {
    pub fn of_this_pc(machine: &Machine) -> Self {
        let mut home_folders = variables(&["HOME", "USERPROFILE"]);
        if let Some(home) = std::env::home_dir() {
            home_folders.push(home.display().to_string());
        }
        let users = user_names(&home_folders);
        Self { home_folders, users, hosts: host_names(), serials: gpu_serials(machine) }
    }
}

/// The values of those of these environment variables that are set.
fn variables(names: &[&str]) -> Vec<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).collect()
}

fn user_names(home_folders: &[String]) -> Vec<String> {
    let mut users = variables(&["USER", "LOGNAME", "USERNAME", "SUDO_USER"]);
    // A home folder is usually named for its user.
    for home in home_folders {
        if let Some(name) = home.rsplit(['/', '\\']).find(|part| !part.is_empty()) {
            users.push(name.to_owned());
        }
    }
    users
}

/// The PC's names, each with and without its domain.
fn host_names() -> Vec<String> {
    let mut hosts = variables(&["HOSTNAME", "COMPUTERNAME", "USERDOMAIN"]);
    hosts.extend(sysinfo::System::host_name());
    for host in hosts.clone() {
        if let Some((name, _domain)) = host.split_once('.') {
            hosts.push(name.to_owned());
        }
    }
    hosts
}

fn gpu_serials(machine: &Machine) -> Vec<String> {
    let mut serials = Vec::new();
    for node in machine.gpus.iter().filter_map(|gpu| gpu.kfd) {
        let id = node.unique_id;
        // The kernel gives 0 for a GPU that has no id.
        if id != 0 {
            serials.extend([id.to_string(), format!("{id:016x}"), format!("{id:#x}")]);
        }
    }
    serials
}
