//! Checks a document without parsing it, by matching it against the outline of earlier ones.
//!
//! Between two scalars stands text such as `},"address":{"city":`, and documents of one kind repeat it. The outline is
//! a state machine over those texts. A state is a place in the document, which fixes all the open containers, so a text
//! that was valid there once is valid there again. What remains to be scanned is the scalars: no keys, and no stack.

use hashbrown::HashMap;

use super::scan::{Phrase, Scan, Scanner, Token};

// Documents that would pass these limits are too varied for an outline, and are left to the parser.
const MAX_EDGES: usize = 4096;
const MAX_CHOICES: usize = 24;
const MAX_DEPTH: usize = 32;
const MAX_TEXT: usize = 1024;

/// What a failed match costs in credit. Each document earns one, and none is matched while in debt.
const MISS: i32 = 64;
const MAX_CREDIT: i32 = 512 * MISS;

/// One step from a container to a value in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Branch {
    Key(Box<[u8]>),
    Index(usize),
}

/// The texts between the scalars of the documents learned so far.
pub(crate) struct Outline {
    /// A state is the number of its first edge. The start is 0.
    edges: Vec<Edge>,
    states: HashMap<Vec<Branch>, usize>,
    /// The places of the values that the caller reads itself.
    wanted: HashMap<Vec<Branch>, usize>,
    /// Elements from this index on share a place.
    last_index: usize,
    credit: i32,
    /// The last document was tried, and did not match.
    may_learn: bool,
}

/// Some text, and then a hole.
struct Edge {
    head: Phrase,
    hole: Hole,
    /// The state after the hole.
    target: usize,
    /// The edge to try if this one does not match.
    otherwise: usize,
    /// The text past the head.
    tail: Box<[u8]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Hole {
    String,
    /// An integer that a `BIGINT` holds.
    Integer,
    Number,
    Boolean,
    /// The text itself has the scalar: `null` or `""`.
    Nothing,
    /// The value at this one of the wanted places, inside so many containers.
    Wanted {
        place: u32,
        depth: u8,
    },
    End,
}

impl Edge {
    fn placeholder() -> Edge {
        Edge { head: Phrase::NONE, hole: Hole::End, target: usize::MAX, otherwise: usize::MAX, tail: Box::default() }
    }
}

impl Outline {
    /// An empty outline. No wanted place is the root, or lies inside another.
    pub(crate) fn new(wanted: Vec<Vec<Branch>>) -> Outline {
        let after = |branch: &Branch| if let Branch::Index(index) = branch { index.saturating_add(1) } else { 0 };
        let last_index = wanted.iter().flatten().map(after).max().unwrap_or(0);
        let wanted = wanted.into_iter().zip(0..).collect();
        Outline {
            edges: vec![Edge::placeholder()],
            states: HashMap::new(),
            wanted,
            last_index,
            credit: MAX_CREDIT,
            may_learn: false,
        }
    }

    /// Whether the document is made of texts that were learned. If so it is well-formed, and has each kind of scalar
    /// only where one was seen before. `read` passes over each wanted value, and is told the number of its place.
    #[inline(always)]
    pub(crate) fn matches(&mut self, scanner: &mut Scanner, read: impl FnMut(usize, &mut Scanner) -> Scan<()>) -> bool {
        self.credit = MAX_CREDIT.min(self.credit + 1);
        let matches = self.credit > 0 && self.follow(scanner, read).unwrap_or(false) && scanner.verdict().is_ok();
        self.may_learn = !matches && self.credit > 0;
        self.credit -= if self.may_learn { MISS } else { 0 };
        matches
    }

    /// Learns the document that just failed to match, unless too many have failed of late.
    #[inline]
    pub(crate) fn learn(&mut self, mut scanner: Scanner) {
        if self.may_learn {
            let mut lesson = Lesson { state: 0, start: scanner.position(), place: Vec::new(), outline: self };
            if matches!(scanner.peek(), b'{' | b'[') && lesson.value(&mut scanner).is_some() {
                lesson.add_edge(scanner.text_from(lesson.start), Hole::End, 0);
            }
        }
    }

    #[inline(always)]
    fn follow(&self, scanner: &mut Scanner, mut read: impl FnMut(usize, &mut Scanner) -> Scan<()>) -> Scan<bool> {
        scanner.assume_depth(1);
        let mut next = 0;
        while let Some(edge) = self.edges.get(next) {
            let start = scanner.position();
            let is_number = |byte: u8| byte.is_ascii_digit() || byte == b'-';
            let matches = scanner.eat(&edge.head)
                && (edge.tail.is_empty() || scanner.eat_text(&edge.tail))
                && match edge.hole {
                    Hole::String => scanner.byte() == b'"' && scanner.string().map(|_| true)?,
                    Hole::Integer => is_number(scanner.byte()) && scanner.number()?.fits_i64(),
                    Hole::Number => is_number(scanner.byte()) && scanner.number().map(|_| true)?,
                    Hole::Boolean => {
                        (scanner.byte() == b't') | (scanner.byte() == b'f') && scanner.boolean().map(|_| true)?
                    }
                    Hole::Nothing => true,
                    Hole::Wanted { place, depth } => {
                        scanner.assume_depth(depth.into());
                        read(place as usize, scanner).map(|()| true)?
                    }
                    Hole::End => return Ok(true),
                };
            if matches {
                next = edge.target;
            } else {
                scanner.rewind(start);
                next = edge.otherwise;
            }
        }
        Ok(false)
    }
}

/// The walk over one document that adds its edges. It stops, with `None`, at anything that cannot be learned.
struct Lesson<'o> {
    outline: &'o mut Outline,
    state: usize,
    /// Where the text of the next edge begins.
    start: usize,
    place: Vec<Branch>,
}

impl Lesson<'_> {
    fn value(&mut self, scanner: &mut Scanner) -> Option<()> {
        let first = scanner.peek();
        let mut text = scanner.text_from(self.start);
        let hole = match self.outline.wanted.get(&self.place) {
            Some(&place) => {
                scanner.skip_value().ok()?;
                Hole::Wanted { place: place as u32, depth: self.place.len() as u8 }
            }
            None => match scanner.token().ok()? {
                Token::Array | Token::Object => return self.container(scanner),
                Token::String(string) if !string.is_empty() => (first == b'"').then_some(Hole::String)?,
                Token::Number(number) if number.is_integer() => number.to_i64().map(|_| Hole::Integer)?,
                Token::Number(number) => (number.digits > 0).then_some(Hole::Number)?,
                Token::Boolean(_) => Hole::Boolean,
                Token::Null | Token::String(_) => {
                    text = scanner.text_from(self.start);
                    Hole::Nothing
                }
            },
        };
        let Outline { edges, states, .. } = &mut *self.outline;
        let is_full = edges.len() >= MAX_EDGES;
        let target = match states.get(&self.place) {
            Some(&state) => state,
            None if is_full => return None,
            None => {
                edges.push(Edge::placeholder());
                *states.entry(self.place.clone()).or_insert(edges.len() - 1)
            }
        };
        self.add_edge(text, hole, target)?;
        (self.state, self.start) = (target, scanner.position());
        Some(())
    }

    fn container(&mut self, scanner: &mut Scanner) -> Option<()> {
        let (is_object, mut index) = (scanner.in_object(), 0);
        while if is_object { scanner.next_member() } else { scanner.next_element() }.ok()? {
            self.place.push(match is_object {
                true => Branch::Key(scanner.key().ok()?.to_cow().into()),
                false => Branch::Index(self.outline.last_index.min(index)),
            });
            (self.place.len() <= MAX_DEPTH).then(|| self.value(scanner))??;
            self.place.pop();
            index += 1;
        }
        Some(())
    }

    fn add_edge(&mut self, text: &[u8], hole: Hole, target: usize) -> Option<()> {
        let (head, tail) = (text.len() <= MAX_TEXT).then(|| Phrase::split(text))?;
        let edge = Edge { head, hole, target, otherwise: usize::MAX, tail: tail.into() };
        let (edges, mut choice) = (&mut self.outline.edges, self.state);
        for _ in 0..MAX_CHOICES {
            let (count, known) = (edges.len(), &mut edges[choice]);
            if known.head == Phrase::NONE {
                *known = edge;
            } else if (&known.head, &known.tail, known.hole) != (&edge.head, &edge.tail, hole) {
                if known.otherwise < count {
                    choice = known.otherwise;
                    continue;
                }
                known.otherwise = (count < MAX_EDGES).then_some(count)?;
                edges.push(edge);
            }
            return Some(());
        }
        None
    }
}
