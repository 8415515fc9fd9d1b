//! Files that are costly to make, so they are made once and copied into each test's project.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::Project;

/// Some folders of a project, held in memory. Links are left out.
pub struct Snapshot(Vec<SavedFile>);

struct SavedFile {
    /// Its path inside the project.
    path: PathBuf,
    content: Vec<u8>,
    permissions: fs::Permissions,
}

impl Snapshot {
    pub fn of(project: &Project, folders: &[&str]) -> Self {
        let mut snapshot = Self(Vec::new());
        for folder in folders {
            snapshot.add_folder(&project.dir, folder.as_ref());
        }
        snapshot
    }

    fn add_folder(&mut self, root: &Path, folder: &Path) {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let entry = entry.unwrap();
            let path = folder.join(entry.file_name());
            let metadata = entry.metadata().unwrap();
            if metadata.is_dir() {
                self.add_folder(root, &path);
            } else if !metadata.is_symlink() {
                let content = fs::read(entry.path()).unwrap();
                self.0.push(SavedFile { path, content, permissions: metadata.permissions() });
            }
        }
    }

    pub fn restore(&self, project: &Project) {
        for file in &self.0 {
            project.write(file.path.to_str().unwrap(), &file.content);
            fs::set_permissions(project.dir.join(&file.path), file.permissions.clone()).unwrap();
        }
    }
}
