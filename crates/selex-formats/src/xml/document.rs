//! Scans XML into a flat list of nodes, which serves both as a stream of events and as a tree.
//!
//! As in Spark, namespaces are not resolved: a prefix is part of a name. Nothing outside the text is ever read, and
//! entities that a document declares itself are not expanded.

use std::ops::Range;

const MAX_DEPTH: usize = 1000;

/// The nodes of one document, in order. Its buffers are reused from one document to the next.
#[derive(Default)]
pub struct Document {
    nodes: Vec<Node>,
    /// The names and the decoded values of the nodes.
    text: String,
    open: Vec<usize>,
    declares_entities: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Node 0, the parent of the outermost element.
    Root,
    /// Its attributes follow, then its children, then its `End`.
    Element,
    Attribute,
    Text,
    /// Text with an `&` that starts no known reference. Scanning goes on after it.
    BadText,
    Comment,
    Instruction,
    End,
}

struct Node {
    kind: Kind,
    name: Range<usize>,
    value: Range<usize>,
    parent: usize,
    /// The first node after this one and all that it holds.
    after: usize,
}

/// What is wrong with a document.
pub(super) type Flaw = &'static str;

pub(super) const BAD_REFERENCE: Flaw = "an `&` starts no known reference; write it as `&amp;`";

impl Document {
    /// Scans up to the end of the outermost element, and returns what follows it. After a flaw, the nodes before it stay.
    pub(super) fn scan<'a>(&mut self, xml: &'a str) -> Result<&'a str, Flaw> {
        self.nodes.clear();
        self.text.clear();
        self.open.clear();
        self.declares_entities = false;
        self.push(Kind::Root, "", "");
        let mut rest = xml.strip_prefix('\u{FEFF}').unwrap_or(xml);
        if rest.strip_prefix("<?xml").is_some_and(|after| after.starts_with(is_blank)) {
            take_until(&mut rest, "?>")?;
        }
        self.miscellany(&mut rest)?;
        if eat(&mut rest, "<!DOCTYPE") {
            self.doctype(&mut rest)?;
            self.miscellany(&mut rest)?;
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
    pub(super) fn scan_whole(&mut self, xml: &str) -> Result<(), Flaw> {
        let mut rest = self.scan(xml)?;
        self.miscellany(&mut rest)?;
        self.nodes[0].after = self.nodes.len();
        for attributes in self.nodes.split_mut(|node| node.kind != Kind::Attribute) {
            attributes.sort_by_key(|attribute| &self.text[attribute.name.clone()]);
        }
        match self.nodes.iter().any(|node| node.kind == Kind::BadText) {
            true => Err(BAD_REFERENCE),
            false if rest.is_empty() => Ok(()),
            false => Err("there is more after its outermost element"),
        }
    }

    pub(super) fn declares_entities(&self) -> bool {
        self.declares_entities
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn kind(&self, node: usize) -> Kind {
        self.nodes[node].kind
    }

    pub(super) fn name(&self, node: usize) -> &str {
        &self.text[self.nodes[node].name.clone()]
    }

    /// The name without its prefix.
    pub(super) fn local_name(&self, node: usize) -> &str {
        let name = self.name(node);
        name.rsplit_once(':').map_or(name, |(_, local)| local)
    }

    pub(super) fn value(&self, node: usize) -> &str {
        &self.text[self.nodes[node].value.clone()]
    }

    pub(super) fn parent(&self, node: usize) -> Option<usize> {
        (node > 0).then(|| self.nodes[node].parent)
    }

    /// The first node after `node` and all that it holds.
    pub(super) fn after(&self, node: usize) -> usize {
        if self.kind(node) == Kind::Attribute { node + 1 } else { self.nodes[node].after }
    }

    pub(super) fn attributes(&self, element: usize) -> Range<usize> {
        let count = self.nodes[element + 1..].iter().take_while(|node| node.kind == Kind::Attribute).count();
        element + 1..element + 1 + if self.kind(element) == Kind::Element { count } else { 0 }
    }

    /// The nodes directly inside `node`, attributes aside.
    pub(super) fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let is_child = move |&child: &usize| child < self.after(node) && self.kind(child) != Kind::End;
        let first = Some(self.attributes(node).end).filter(is_child);
        std::iter::successors(first, move |&child| Some(self.after(child)).filter(is_child))
    }

    fn content(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        if eat(rest, "</") {
            let name = take_name(rest)?;
            *rest = rest.trim_start_matches(is_blank);
            if !eat(rest, ">") || self.open.last().is_none_or(|&element| self.name(element) != name) {
                return Err("an end tag does not match its start tag");
            }
            self.close();
        } else if eat(rest, "<![CDATA[") {
            self.characters(take_until(rest, "]]>")?, false)?;
        } else if rest.is_empty() {
            return Err("it ends before its elements are closed");
        } else if self.remark(rest)? {
        } else if eat(rest, "<") {
            self.start_tag(rest)?;
        } else {
            let text;
            (text, *rest) = rest.split_at(memchr::memchr(b'<', rest.as_bytes()).unwrap_or(rest.len()));
            self.characters(text, true)?;
        }
        Ok(())
    }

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
            let quote = ["\"", "'"].into_iter().find(|quote| is_separated && eat(rest, quote)).ok_or(MALFORMED)?;
            let value = take_until(rest, quote)?;
            if self.len() - element > MAX_ATTRIBUTES || (element + 1..self.len()).any(|other| self.name(other) == name)
            {
                return Err("an element has the same attribute twice, or more than 1,000 of them");
            }
            let attribute = self.push(Kind::Attribute, name, "");
            if value.contains('<') || !decode(value, true, true, &mut self.text)? {
                return Err("an attribute holds a `<` or an `&` that is not escaped");
            }
            self.nodes[attribute].value.end = self.text.len();
        }
    }

    /// Adds to the text before it, if there is any.
    fn characters(&mut self, text: &str, has_references: bool) -> Result<(), Flaw> {
        if self.nodes.last().is_none_or(|last| last.kind != Kind::Text) {
            self.push(Kind::Text, "", "");
        }
        let is_good = decode(text, has_references, false, &mut self.text)? && !(has_references && text.contains("]]>"));
        if let Some(last) = self.nodes.last_mut() {
            (last.value.end, last.kind) = (self.text.len(), if is_good { Kind::Text } else { Kind::BadText });
        }
        Ok(())
    }

    /// White space, comments and instructions outside the elements.
    fn miscellany(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        loop {
            *rest = rest.trim_start_matches(is_blank);
            if !self.remark(rest)? {
                return Ok(());
            }
        }
    }

    /// Scans a comment or a processing instruction, if one is next.
    fn remark(&mut self, rest: &mut &str) -> Result<bool, Flaw> {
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

    fn doctype(&mut self, rest: &mut &str) -> Result<(), Flaw> {
        if rest.find(['[', '>']).is_some_and(|at| rest[at..].starts_with('[')) {
            self.declares_entities = take_until(rest, "]")?.contains("<!ENTITY");
        }
        take_until(rest, ">").map(drop)
    }

    fn close(&mut self) {
        let end = self.push(Kind::End, "", "");
        if let Some(element) = self.open.pop() {
            (self.nodes[element].after, self.nodes[end].name) = (end + 1, self.nodes[element].name.clone());
        }
    }

    fn push(&mut self, kind: Kind, name: &str, value: &str) -> usize {
        let [name, value] = [name, value].map(|part| {
            self.text.push_str(part);
            self.text.len() - part.len()..self.text.len()
        });
        let (index, parent) = (self.nodes.len(), self.open.last().copied().unwrap_or(0));
        self.nodes.push(Node { kind, name, value, parent, after: index + 1 });
        index
    }
}

/// Appends `raw` with its line ends normalized and its references replaced. Tells whether all of those were known.
fn decode(mut raw: &str, has_references: bool, is_attribute: bool, out: &mut String) -> Result<bool, Flaw> {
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
            b'\t' | b'\n' | b'\r' if is_attribute => ' ',
            b'\t' => '\t',
            b'\n' | b'\r' => '\n',
            _ => return Err("it holds a control character"),
        });
    }
    out.push_str(raw);
    Ok(true)
}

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

pub(super) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

/// Whether a name may start with `c`. A colon is left to the caller.
pub(super) fn is_name_start(c: char) -> bool {
    c == '_' || c.is_alphabetic()
}

pub(super) fn is_name_part(c: char) -> bool {
    is_name_start(c) || matches!(c, '0'..='9' | '-' | '.' | '·' | '\u{300}'..='\u{36F}') || c.is_numeric()
}

fn take_name<'a>(rest: &mut &'a str) -> Result<&'a str, Flaw> {
    let name;
    (name, *rest) = rest.split_at(rest.find(|c| c != ':' && !is_name_part(c)).unwrap_or(rest.len()));
    if name.starts_with(|c| c == ':' || is_name_start(c)) { Ok(name) } else { Err("a tag lacks a valid name") }
}

fn take_until<'a>(rest: &mut &'a str, end: &str) -> Result<&'a str, Flaw> {
    let taken;
    (taken, *rest) = rest.split_once(end).ok_or("it ends inside a tag")?;
    Ok(taken)
}

fn eat(rest: &mut &str, wanted: &str) -> bool {
    rest.strip_prefix(wanted).map(|after| *rest = after).is_some()
}
