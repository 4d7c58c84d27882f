//! Splits a URL into its parts, by the grammar of RFC 2396, with IPv6 hosts (RFC 2732) and non-ASCII text.
//!
//! That is the grammar by which Spark refuses a URL. Libraries follow the newer RFC 3986 or the WHATWG's standard, which
//! accept other texts and normalize the parts.

use std::net::Ipv6Addr;

/// The characters that each part allows besides letters, digits, `_-!.~'()*`, escapes and non-ASCII text.
const QUERY: &[u8] = b";/?:@&=+$,[]";
const PATH: &[u8] = b":@&=+$,;/";
const USER: &[u8] = b";:&=+$,";
const REGISTRY: &[u8] = b"$,;:@&=+";

/// The parts as they are written, with no escape decoded.
#[derive(Default)]
pub(super) struct Uri<'a> {
    pub scheme: Option<&'a str>,
    pub authority: Option<&'a str>,
    pub user: Option<&'a str>,
    pub host: Option<&'a str>,
    pub path: Option<&'a str>,
    pub query: Option<&'a str>,
    /// The path and the query together.
    pub file: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

impl<'a> Uri<'a> {
    /// `None` if the text is not a URI.
    pub(super) fn parse(text: &'a str) -> Option<Uri<'a>> {
        let (mut rest, fragment) = split_off(text, '#');
        if !is_made_of(fragment.unwrap_or(""), QUERY) {
            return None;
        }
        let mut uri = Uri { fragment, ..Uri::default() };
        if let Some((scheme, after)) = rest.split_once(':')
            && !scheme.contains(['/', '?'])
        {
            if !is_scheme(scheme) {
                return None;
            }
            uri.scheme = Some(scheme);
            rest = after;
            if !rest.starts_with('/') {
                // An opaque URI, such as `mailto:a@b`, has no further parts.
                return if !rest.is_empty() && is_made_of(rest, QUERY) { Some(uri) } else { None };
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            if after.is_empty() && fragment.is_none() {
                return None;
            }
            let (authority, after) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            if !authority.is_empty() {
                uri.set_authority(authority)?;
            }
            rest = after;
        }
        let (path, query) = split_off(rest, '?');
        if !is_made_of(path, PATH) || !is_made_of(query.unwrap_or(""), QUERY) {
            return None;
        }
        Some(Uri { path: Some(path), query, file: Some(rest), ..uri })
    }

    /// An authority that does not name a server, such as `a_b`, is still allowed, but has no user and no host.
    fn set_authority(&mut self, authority: &'a str) -> Option<()> {
        if let Some((user, host)) = server(authority) {
            self.user = user;
            self.host = Some(host);
        } else if !is_made_of(authority, REGISTRY) {
            return None;
        }
        self.authority = Some(authority);
        Some(())
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// The user and the host of an authority of the form `user@host:port`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, address) = match authority.split_once('@') {
        Some((user, address)) => (Some(user), address),
        None => (None, authority),
    };
    let host_length =
        if address.starts_with('[') { address.find(']')? + 1 } else { address.find(':').unwrap_or(address.len()) };
    let (host, port) = address.split_at(host_length);
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i32>().is_ok();
    let is_port = matches!(port, "" | ":") || port.strip_prefix(':').is_some_and(is_number);
    let is_host = is_ipv6(host) || is_ipv4(host) || is_host_name(host);
    if is_made_of(user.unwrap_or(""), USER) && is_host && is_port { Some((user, host)) } else { None }
}

fn is_ipv6(host: &str) -> bool {
    let Some(address) = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) else { return false };
    let (address, scope) = split_off(address, '%');
    let is_scope =
        |scope: &str| !scope.is_empty() && scope.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    address.parse::<Ipv6Addr>().is_ok() && scope.is_none_or(is_scope)
}

fn is_ipv4(host: &str) -> bool {
    host.split('.').all(|part| !part.starts_with('+') && part.parse::<u8>().is_ok()) && host.split('.').count() == 4
}

fn is_host_name(host: &str) -> bool {
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        let is_plain = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_plain && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    host.split('.').all(is_label) && host.rsplit_once('.').is_none_or(|(_, last)| last.starts_with(char::is_alphabetic))
}

/// Whether `part` has only the characters that every part allows, and those of `extra`.
fn is_made_of(part: &str, extra: &[u8]) -> bool {
    let is_allowed = |(at, c): (usize, char)| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '-' | '!' | '.' | '~' | '\'' | '(' | ')' | '*' => true,
        '%' => part.as_bytes().get(at + 1..at + 3).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit)),
        _ if c.is_ascii() => extra.contains(&(c as u8)),
        _ => !c.is_control() && !c.is_whitespace(),
    };
    part.char_indices().all(is_allowed)
}

/// The text before the first `mark`, and the text after it if there is one.
fn split_off(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}
