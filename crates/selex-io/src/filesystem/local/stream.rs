//! Output that cannot be staged: standard output, other open descriptors, pipes and devices.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use selex_text::display::printable;

use super::link_chain;

/// Opens `path` for writing, if it is such output.
pub(super) fn create(path: &Path) -> io::Result<Option<Box<dyn Write + Send>>> {
    if path == Path::new("-") {
        return Ok(Some(guarded(io::stdout())));
    }
    let descriptor = link_chain(path)?.iter().find_map(|link| descriptor_of(link));
    let is_device = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    Ok(match descriptor {
        Some(1) => Some(guarded(io::stdout())),
        Some(2) => Some(guarded(io::stderr())),
        // A descriptor may lead to a log, which keeps what it has.
        Some(_) => Some(guarded(File::options().append(true).open(path)?)),
        None if is_device => Some(guarded(File::options().write(true).open(path)?)),
        None => None,
    })
}

/// The number in a path such as `/dev/fd/3`, which names a file that this process has open.
fn descriptor_of(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(path.parent()?).ok()?;
    let is_own = ["/dev/fd", "/proc/self/fd"].iter().any(|own| fs::canonicalize(own).is_ok_and(|own| own == folder));
    is_own.then_some(number)
}

fn guarded(stream: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if stream.is_terminal() { Box::new(Terminal(stream)) } else { Box::new(stream) }
}

/// A terminal, which would obey the control characters in data. Each write is whole lines of text.
struct Terminal<W>(W);

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        self.0.write_all(printable(&text, "\n\t").as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
