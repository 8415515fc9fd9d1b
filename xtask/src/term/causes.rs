//! Reads an error's chain of causes: what happened, and the fix that one of our libraries gives.

use std::error::Error;
use std::io;

use fatship_packaging::FileError;

pub struct Explanation {
    pub message: String,
    pub fix: Option<String>,
}

/// Joins the causes into one message, and keeps the fix apart.
pub fn explain(error: &anyhow::Error) -> Explanation {
    let mut message = String::new();
    for cause in error.chain() {
        let explained = own_problem(cause).or_else(|| library_error(cause));
        let text = match &explained {
            Some(explained) => explained.message.clone(),
            None => cause.to_string(),
        };
        // Many errors already end with the text of their source.
        if message.is_empty() {
            message = text;
        } else if !message.contains(&text) {
            message += &format!(": {text}");
        }
        if let Some(Explanation { fix: Some(fix), .. }) = explained {
            return Explanation { message, fix: Some(fix) };
        }
    }
    Explanation { message, fix: None }
}

/// An error of this program that has passed through a library as an I/O error.
#[derive(Debug)]
pub struct Explained {
    pub message: String,
    pub fix: &'static str,
}

impl std::fmt::Display for Explained {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Explained {}

fn own_problem(cause: &(dyn Error + 'static)) -> Option<Explanation> {
    let Explained { message, fix } = io_error(cause)?.get_ref()?.downcast_ref()?;
    Some(Explanation { message: message.clone(), fix: Some((*fix).to_owned()) })
}

/// The problem and the fix, if the error is one of our libraries'.
fn library_error(cause: &(dyn Error + 'static)) -> Option<Explanation> {
    if let Some(error) = cause.downcast_ref::<fatship_packaging::Error>() {
        return Some(Explanation { message: error.problem(), fix: error.fix() });
    }
    if let Some(error) = cause.downcast_ref::<fatship_feed_gen::Error>() {
        return Some(Explanation { message: error.problem(), fix: error.fix() });
    }
    if let Some(error) = cause.downcast_ref::<fatship_updater::Error>() {
        return Some(Explanation { message: error.problem(), fix: error.fix() });
    }
    let error: &io::Error = cause.downcast_ref()?;
    if let Some(error) = error.get_ref()?.downcast_ref::<fatship_feed_gen::Error>() {
        return Some(Explanation { message: error.problem(), fix: error.fix() });
    }
    let error = FileError::inside(error)?;
    Some(Explanation { message: error.problem(), fix: error.fix() })
}

pub fn is_disk_full(error: &anyhow::Error) -> bool {
    error.chain().filter_map(io_error).any(|error| error.kind() == io::ErrorKind::StorageFull)
}

/// The I/O error that a cause is, or that it passes on as its own.
fn io_error<'a>(cause: &'a (dyn Error + 'static)) -> Option<&'a io::Error> {
    use fatship_feed_gen::Error as FeedError;
    use fatship_packaging::Error as PackageError;

    if let Some(PackageError::Io(error)) = cause.downcast_ref() {
        return Some(error);
    }
    if let Some(FeedError::Io(error) | FeedError::Package(PackageError::Io(error))) =
        cause.downcast_ref()
    {
        return Some(error);
    }
    if let Some(error) = cause.downcast_ref::<tempfile::PathPersistError>() {
        return Some(&error.error);
    }
    cause.downcast_ref()
}
