//! Numbers and tables as text for people.

use bytesize::ByteSize;
use fatship_gpu::printable;

/// A number with its noun: `1 unit`, `2 units`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// A number of bytes in decimal units: `152.3 MB`.
pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// Lays rows out in aligned columns. The last cell of a row does not widen its column.
pub fn table(indent: &str, rows: &[Vec<String>]) -> String {
    // Cells are escaped first, since that changes their width.
    let escaped = |row: &Vec<String>| row.iter().map(|cell| printable::lines(cell)).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(escaped).collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths = vec![0; columns];
    for row in &rows {
        let padded = &row[..row.len().saturating_sub(1)];
        for (cell, width) in padded.iter().zip(&mut widths) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in rows {
        let mut line = indent.to_owned();
        for (cell, width) in row.iter().zip(&widths) {
            line += &format!("{cell:width$}  ");
        }
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}
