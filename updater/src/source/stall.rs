//! Gives up on a download that only trickles, which a timeout on each read would not notice.

use std::io::{self, Read};
use std::time::{Duration, Instant};

/// Below this many bytes a second, a download counts as stalled.
const MIN_RATE: f64 = 1024.0;

/// A reader that fails if its average rate over one `timeout` is below [`MIN_RATE`].
pub struct StallDetector<R> {
    reader: R,
    /// The file's name, for messages.
    file: String,
    timeout: Duration,
    /// The time spent in reads since the rate was last checked.
    waited: Duration,
    /// The bytes that arrived in that time.
    received: usize,
}

impl<R> StallDetector<R> {
    pub fn new(reader: R, file: &str, timeout: Duration) -> Self {
        Self { reader, file: file.to_owned(), timeout, waited: Duration::ZERO, received: 0 }
    }

    fn stalled(&self) -> io::Error {
        self.error(io::ErrorKind::TimedOut, "stalled")
    }

    fn error(&self, kind: io::ErrorKind, what_happened: &str) -> io::Error {
        let problem = format!("the download of {} {what_happened}", self.file);
        io::Error::new(kind, format!("{problem}; check the connection and try again"))
    }
}

impl<R: Read> Read for StallDetector<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = Instant::now();
        let read = match self.reader.read(buffer) {
            Ok(read) => read,
            Err(_) if start.elapsed() >= self.timeout => return Err(self.stalled()),
            Err(error) => {
                return Err(self.error(io::ErrorKind::Other, &format!("broke off ({error})")));
            }
        };
        self.waited += start.elapsed();
        self.received += read;
        if self.waited > self.timeout {
            let rate = self.received as f64 / self.waited.as_secs_f64();
            if rate < MIN_RATE {
                return Err(self.stalled());
            }
            self.waited = Duration::ZERO;
            self.received = 0;
        }
        Ok(read)
    }
}
