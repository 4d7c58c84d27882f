//! Scans XML text into the nodes of a [`Document`], in one pass and without recursion.
//!
//! As in Spark, namespaces are not resolved: a prefix is part of a name. Nothing outside the text is ever read, and
//! entities that a document declares itself are not expanded. Each function takes `rest`, the text that is left, and
//! moves it past what it has scanned.

use std::ops::Range;

use super::{Document, Kind, Node};

const MAX_DEPTH: usize = 1000;

/// What is wrong with a document.
pub(crate) type Flaw = &'static str;

pub(crate) const BAD_REFERENCE: Flaw = "an `&` starts no known reference; write it as `&amp;`";

impl Document {
    /// Scans up to the end of the outermost element, and returns what follows it. After a flaw, the nodes before it
    /// stay.
    pub(crate) fn scan<'a>(&mut self, xml: &'a str) -> Result<&'a str, Flaw> {
        self.nodes.clear();
        self.text.clear();
        self.open.clear();
        self.declares_entities = false;
        self.push(Kind::Root, "", "");
        let mut rest = xml.strip_prefix('\u{FEFF}').unwrap_or(xml);
        if rest.strip_prefix("<?xml").is_some_and(|after| after.starts_with(is_blank)) {
            take_until(&mut rest, "?>")?;
        }
        self.outside_elements(&mut rest)?;
        if eat(&mut rest, "<!DOCTYPE") {
            self.doctype(&mut rest)?;
            self.outside_elements(&mut rest)?;
        }
        if !eat(&mut rest, "<") {
            return Err("it does not start with an element");
        }
        self.start_tag(&mut rest)?;
        while !self.open.is_empty() {
            self.content(&mut rest)?;
        }
        Ok(rest)
    }

    /// Scans a document that must be well formed to its very end, and puts attributes in the order of their names.
    pub(crate) fn scan_whole(&mut self, xml: &str) -> Result<(), Flaw> {
        let mut rest = self.scan(xml)?;
        self.outside_elements(&mut rest)?;
        self.nodes[0].after = self.nodes.len();
        for attributes in self.nodes.split_mut(|node| node.kind != Kind::Attribute) {
            attributes.sort_by_key(|attribute| &self.text[attribute.name.clone()]);
        }
        if self.nodes.iter().any(|node| node.kind == Kind::BadText) {
            return Err(BAD_REFERENCE);
        }
        if !rest.is_empty() {
            return Err("there is more after its outermost element");
        }
        Ok(())
    }

    /// Scans the next tag, text, comment or instruction inside an element.
    fn content(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        if eat(rest, "</") {
            let name = take_name(rest)?;
            *rest = rest.trim_start_matches(is_blank);
            if !eat(rest, ">") || self.open.last().is_none_or(|&element| self.name(element) != name) {
                return Err("an end tag does not match its start tag");
            }
            self.close();
        } else if eat(rest, "<![CDATA[") {
            self.characters(take_until(rest, "]]>")?, Source::CData)?;
        } else if rest.is_empty() {
            return Err("it ends before its elements are closed");
        } else if self.comment_or_instruction(rest)? {
            return Ok(());
        } else if eat(rest, "<") {
            self.start_tag(rest)?;
        } else {
            let length = memchr::memchr(b'<', rest.as_bytes()).unwrap_or(rest.len());
            let text = take(rest, length);
            self.characters(text, Source::Text)?;
        }
        Ok(())
    }

    /// Scans a start tag whose `<` has been passed. A tag with a flaw adds no node.
    fn start_tag(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        if self.open.len() == MAX_DEPTH {
            return Err("it nests more than 1,000 elements");
        }
        let element = self.push(Kind::Element, take_name(rest)?, "");
        self.open.push(element);
        let scanned = self.rest_of_tag(element, rest);
        if scanned.is_err() {
            self.nodes.truncate(element);
        }
        scanned
    }

    /// Scans the attributes of `element`, and the end of its start tag.
    fn rest_of_tag(&mut self, element: usize, rest: &mut &str) -> Result<(), Flaw> {
        const MALFORMED: Flaw = "an attribute is not of the form name=\"value\"";
        const MAX_ATTRIBUTES: usize = 1000;
        loop {
            let is_separated = rest.starts_with(is_blank);
            *rest = rest.trim_start_matches(is_blank);
            if eat(rest, ">") {
                return Ok(());
            } else if eat(rest, "/>") {
                self.close();
                return Ok(());
            }
            let name = take_name(rest)?;
            *rest = rest.trim_start_matches(is_blank).strip_prefix('=').ok_or(MALFORMED)?.trim_start_matches(is_blank);
            if !is_separated || !rest.starts_with(['"', '\'']) {
                return Err(MALFORMED);
            }
            let quote = take(rest, 1);
            let value = take_until(rest, quote)?;
            if self.len() - element > MAX_ATTRIBUTES || (element + 1..self.len()).any(|other| self.name(other) == name)
            {
                return Err("an element has the same attribute twice, or more than 1,000 of them");
            }
            let attribute = self.push(Kind::Attribute, name, "");
            if value.contains('<') || !decode(value, Source::Attribute, &mut self.text)? {
                return Err("an attribute holds a `<` or an `&` that is not escaped");
            }
            self.nodes[attribute].value.end = self.text.len();
        }
    }

    /// Adds some text. It joins the node before it, if that is text too.
    fn characters(&mut self, text: &str, source: Source) -> Result<(), Flaw> {
        if self.nodes.last().is_none_or(|last| last.kind != Kind::Text) {
            self.push(Kind::Text, "", "");
        }
        let is_good = decode(text, source, &mut self.text)? && !text.contains("]]>");
        if let Some(last) = self.nodes.last_mut() {
            last.value.end = self.text.len();
            last.kind = if is_good { Kind::Text } else { Kind::BadText };
        }
        Ok(())
    }

    /// White space, comments and instructions outside the elements.
    fn outside_elements(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        loop {
            *rest = rest.trim_start_matches(is_blank);
            if !self.comment_or_instruction(rest)? {
                return Ok(());
            }
        }
    }

    /// Scans a comment or a processing instruction, if one is next.
    fn comment_or_instruction(&mut self, rest: &mut &str) -> Result<bool, Flaw> {
        if eat(rest, "<!--") {
            self.push(Kind::Comment, "", take_until(rest, "--")?);
            return if eat(rest, ">") { Ok(true) } else { Err("a comment holds `--`") };
        } else if !eat(rest, "<?") {
            return Ok(false);
        }
        let target = take_name(rest)?;
        self.push(Kind::Instruction, target, take_until(rest, "?>")?.trim_start_matches(is_blank));
        if target.eq_ignore_ascii_case("xml") { Err("`<?xml` must come first") } else { Ok(true) }
    }

    /// Passes over the rest of a `<!DOCTYPE`.
    fn doctype(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        if rest.find(['[', '>']).is_some_and(|at| rest[at..].starts_with('[')) {
            self.declares_entities = take_until(rest, "]")?.contains("<!ENTITY");
        }
        take_until(rest, ">").map(drop)
    }

    /// Ends the innermost open element.
    fn close(&mut self) {
        let end = self.push(Kind::End, "", "");
        if let Some(element) = self.open.pop() {
            self.nodes[element].after = end + 1;
            self.nodes[end].name = self.nodes[element].name.clone();
        }
    }

    /// Adds a node inside the innermost open element, and gives its number.
    fn push(&mut self, kind: Kind, name: &str, value: &str) -> usize {
        let name = self.store(name);
        let value = self.store(value);
        let index = self.nodes.len();
        let parent = self.open.last().copied().unwrap_or(0);
        self.nodes.push(Node { kind, name, value, parent, after: index + 1 });
        index
    }

    /// Appends `part` to the text, and gives its place.
    fn store(&mut self, part: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(part);
        start..self.text.len()
    }
}

/// Where some characters stand, which decides how they are decoded.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Text,
    CData,
    Attribute,
}

/// Appends `raw` with its line ends normalized and its references replaced. Tells whether all of those were known.
fn decode(mut raw: &str, source: Source, out: &mut String) -> Result<bool, Flaw> {
    let has_references = source != Source::CData;
    while let Some(at) = raw.bytes().position(|byte| byte < b' ' || byte == b'&' && has_references) {
        out.push_str(&raw[..at]);
        let special = raw.as_bytes()[at];
        raw = &raw[at + 1..];
        out.push(match special {
            b'&' => match take_until(&mut raw, ";").ok().and_then(reference) {
                Some(replacement) => replacement,
                None => return Ok(false),
            },
            b'\r' if raw.starts_with('\n') => continue,
            b'\t' | b'\n' | b'\r' if source == Source::Attribute => ' ',
            b'\t' => '\t',
            b'\n' | b'\r' => '\n',
            _ => return Err("it holds a control character"),
        });
    }
    out.push_str(raw);
    Ok(true)
}

/// The character that `&name;` stands for.
fn reference(name: &str) -> Option<char> {
    let code = match name {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        "apos" => return Some('\''),
        _ if name.contains('+') => return None,
        _ if name.starts_with("#x") => u32::from_str_radix(&name[2..], 16),
        _ => name.strip_prefix('#')?.parse(),
    };
    char::from_u32(code.ok()?).filter(|&c| c >= ' ' || is_blank(c))
}

pub(crate) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

/// Whether a name may start with `c`. A colon is left to the caller.
pub(crate) fn is_name_start(c: char) -> bool {
    c == '_' || c.is_alphabetic()
}

pub(crate) fn is_name_part(c: char) -> bool {
    is_name_start(c) || matches!(c, '0'..='9' | '-' | '.' | '·' | '\u{300}'..='\u{36F}') || c.is_numeric()
}

fn take_name<'a>(rest: &mut &'a str) -> Result<&'a str, Flaw> {
    let length = rest.find(|c| c != ':' && !is_name_part(c)).unwrap_or(rest.len());
    let name = take(rest, length);
    if name.starts_with(|c| c == ':' || is_name_start(c)) { Ok(name) } else { Err("a tag lacks a valid name") }
}

/// Takes the text before the next `end`, and passes over that too.
fn take_until<'a>(rest: &mut &'a str, end: &str) -> Result<&'a str, Flaw> {
    let (taken, after) = rest.split_once(end).ok_or("it ends inside a tag")?;
    *rest = after;
    Ok(taken)
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let (taken, after) = rest.split_at(length);
    *rest = after;
    taken
}

/// Passes over `wanted` if it comes next.
fn eat(rest: &mut &str, wanted: &str) -> bool {
    let Some(after) = rest.strip_prefix(wanted) else { return false };
    *rest = after;
    true
}
