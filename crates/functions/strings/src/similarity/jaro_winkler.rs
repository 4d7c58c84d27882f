//! The Jaro-Winkler similarity, from 0 for nothing in common to 1 for equal texts.
//!
//! Each unit of the shorter text is matched with an equal one nearby in the longer. Jaro's measure is made of the
//! number of matches and of how many are out of order, and Winkler's adds a bonus for a common prefix. The time is the
//! product of the lengths. As in Spark, the units are those of UTF-16, which is why a library's version will not do.

const MAX_PREFIX: usize = 4;
const PREFIX_WEIGHT: f64 = 0.1;

/// Computes similarities, with buffers that are reused from row to row.
#[derive(Default)]
pub(super) struct JaroWinkler {
    left: Vec<u16>,
    right: Vec<u16>,
    /// For each unit of the longer text, whether it has a match.
    is_matched: Vec<bool>,
    /// The units of the shorter text that have a match.
    matches: Vec<u16>,
}

impl JaroWinkler {
    pub(super) fn similarity(&mut self, left: &str, right: &str) -> f64 {
        if left == right {
            return 1.0;
        }
        self.left.clear();
        self.left.extend(left.encode_utf16());
        self.right.clear();
        self.right.extend(right.encode_utf16());
        let jaro = self.jaro();
        let prefix = self.left.iter().zip(&self.right).take(MAX_PREFIX).take_while(|(a, b)| a == b).count();
        jaro + PREFIX_WEIGHT * prefix as f64 * (1.0 - jaro)
    }

    fn jaro(&mut self) -> f64 {
        let (shorter, longer) =
            if self.left.len() > self.right.len() { (&self.right, &self.left) } else { (&self.left, &self.right) };
        self.matches.clear();
        self.is_matched.clear();
        self.is_matched.resize(longer.len(), false);
        let reach = (longer.len() / 2).saturating_sub(1);
        for (place, &unit) in shorter.iter().enumerate() {
            let mut nearby = place.saturating_sub(reach)..longer.len().min(place + reach + 1);
            if let Some(at) = nearby.find(|&at| !self.is_matched[at] && longer[at] == unit) {
                self.is_matched[at] = true;
                self.matches.push(unit);
            }
        }
        if self.matches.is_empty() {
            return 0.0;
        }
        let in_longer =
            longer.iter().zip(&self.is_matched).filter(|&(_, &is_matched)| is_matched).map(|(unit, _)| unit);
        let out_of_order = in_longer.zip(&self.matches).filter(|(a, b)| a != b).count() as f64;
        let common = self.matches.len() as f64;
        (common / self.left.len() as f64 + common / self.right.len() as f64 + (common - out_of_order / 2.0) / common)
            / 3.0
    }
}
