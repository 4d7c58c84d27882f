//! How alike two texts are, and how a name sounds.

/// Buffers that are reused from row to row.
#[derive(Default)]
pub(super) struct Scratch {
    left: Vec<u32>,
    right: Vec<u32>,
    cells: Vec<u32>,
    /// For each byte, a bit for each place where the shorter text has it. All are clear between rows.
    places: Vec<u64>,
}

impl Scratch {
    /// The fewest insertions, deletions and substitutions of characters that turn one text into the other, if they are
    /// at most `limit`.
    pub(super) fn levenshtein(&mut self, left: &str, right: &str, limit: usize) -> Option<usize> {
        let (shorter, longer) = if left.len() <= right.len() { (left, right) } else { (right, left) };
        if (1..=64).contains(&shorter.len()) && shorter.is_ascii() {
            return Some(self.by_bits(shorter.as_bytes(), longer)).filter(|&distance| distance <= limit);
        }
        self.load(left.chars().map(u32::from), right.chars().map(u32::from));
        let (left, right) = (&self.left, &self.right);
        if left.len().abs_diff(right.len()) > limit {
            return None;
        }
        self.cells.extend(0..=right.len() as u32);
        // Only the cells within `limit` of the diagonal can lie on a path that is cheap enough.
        for (row, a) in left.iter().enumerate() {
            let band = row.saturating_sub(limit)..right.len().min((row + 1).saturating_add(limit));
            let mut diagonal = std::mem::replace(&mut self.cells[band.start], row as u32 + 1);
            let mut before = row as u32 + 1;
            for (cell, b) in self.cells[band.start + 1..].iter_mut().zip(&right[band]) {
                before = (diagonal + u32::from(a != b)).min(before.min(*cell) + 1);
                diagonal = std::mem::replace(cell, before);
            }
        }
        Some(self.cells[right.len()] as usize).filter(|&distance| distance <= limit)
    }

    /// Myers's algorithm: a column of the table is two words, with a bit for each cell that is one more or one less
    /// than the cell above it.
    fn by_bits(&mut self, shorter: &[u8], longer: &str) -> usize {
        self.places.resize(256, 0);
        let places = &mut self.places[..256];
        shorter.iter().enumerate().for_each(|(at, &byte)| places[usize::from(byte)] |= 1 << at);
        let (mut up, mut down, mut columns) = (u64::MAX, 0, 0);
        for byte in longer.bytes().filter(|&byte| crate::chars::is_start(byte)) {
            let equal = places[usize::from(byte)];
            let same = ((equal & up).wrapping_add(up) ^ up) | equal | down;
            let (more, less) = ((down | !(same | up)) << 1 | 1, (up & same) << 1);
            (up, down, columns) = (less | !(same | more), more & same, columns + 1);
        }
        shorter.iter().for_each(|&byte| places[usize::from(byte)] = 0);
        let count = |bits: u64| (bits << (64 - shorter.len())).count_ones() as usize;
        columns + count(up) - count(down)
    }

    /// From 0 for nothing in common to 1 for equal texts. As in Java, it compares UTF-16 units.
    pub(super) fn jaro_winkler(&mut self, left: &str, right: &str) -> f64 {
        if left == right {
            return 1.0;
        }
        self.load(left.encode_utf16().map(u32::from), right.encode_utf16().map(u32::from));
        let lengths = [self.left.len() as f64, self.right.len() as f64];
        let prefix = self.left.iter().zip(&self.right).take(4).take_while(|(a, b)| a == b).count() as f64;
        if self.left.len() > self.right.len() {
            std::mem::swap(&mut self.left, &mut self.right);
        }
        let (shorter, longer, is_taken) = (&mut self.left, &self.right, &mut self.cells);
        is_taken.resize(longer.len(), 0);
        let (reach, mut place) = ((longer.len() / 2).saturating_sub(1), 0usize);
        shorter.retain(|&unit| {
            let mut window = place.saturating_sub(reach)..longer.len().min(place + reach + 1);
            place += 1;
            window.find(|&at| is_taken[at] == 0 && longer[at] == unit).map(|at| is_taken[at] = 1).is_some()
        });
        if shorter.is_empty() {
            return 0.0;
        }
        let matched = longer.iter().zip(is_taken).filter(|(_, is_taken)| **is_taken == 1).map(|(unit, _)| unit);
        let (common, swapped) = (shorter.len() as f64, matched.zip(&*shorter).filter(|(a, b)| a != b).count() as f64);
        let jaro = (common / lengths[0] + common / lengths[1] + (common - swapped / 2.0) / common) / 3.0;
        jaro + 0.1 * prefix * (1.0 - jaro)
    }

    fn load(&mut self, left: impl Iterator<Item = u32>, right: impl Iterator<Item = u32>) {
        self.left.splice(.., left);
        self.right.splice(.., right);
        self.cells.clear();
    }
}

/// The American Soundex code. `None` if the text does not start with an ASCII letter.
pub(super) fn soundex(text: &[u8]) -> Option<[u8; 4]> {
    // A vowel (0) separates two equal codes, and H and W (-) do not.
    let code = |byte: u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => b"0123012-02245501262301-202"[usize::from(letter - b'A')],
        _ => b'0',
    };
    let (first, rest) = text.split_first().filter(|(first, _)| first.is_ascii_alphabetic())?;
    let mut last = code(*first);
    let codes = rest.iter().map(|&byte| code(byte)).filter(|&code| code != b'-');
    let mut digits = codes.filter(|&code| std::mem::replace(&mut last, code) != code && code != b'0');
    Some(std::array::from_fn(
        |place| if place == 0 { first.to_ascii_uppercase() } else { digits.next().unwrap_or(b'0') },
    ))
}
