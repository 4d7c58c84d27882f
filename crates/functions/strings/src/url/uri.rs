//! Splits a URL into its parts, and refuses what `java.net.URI` refuses (RFC 2396, with IPv6 and non-ASCII text).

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
    pub(super) fn parse(text: &'a str) -> Option<Uri<'a>> {
        let (mut rest, fragment) = split_off(text, '#');
        let mut uri = Uri { fragment, ..Uri::default() };
        allows(fragment.unwrap_or(""), QUERY)?;
        if let Some((scheme, after)) = rest.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
            let is_scheme_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
            require(scheme.bytes().next()?.is_ascii_alphabetic() && scheme.bytes().all(is_scheme_byte))?;
            (uri.scheme, rest) = (Some(scheme), after);
            if !rest.starts_with('/') {
                // An opaque URI, such as `mailto:a@b`, has no further parts.
                return require(!rest.is_empty()).and(allows(rest, QUERY)).map(|()| uri);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            if authority.is_empty() {
                require(!rest.is_empty() || fragment.is_some())?;
            } else {
                uri.authority = Some(authority);
                match server(authority) {
                    Some((user, host)) => (uri.user, uri.host) = (user, Some(host)),
                    None => allows(authority, REGISTRY)?,
                }
            }
        }
        let (path, query) = split_off(rest, '?');
        allows(path, PATH).and(allows(query.unwrap_or(""), QUERY))?;
        Some(Uri { path: Some(path), query, file: Some(rest), ..uri })
    }
}

/// The user and the host of an authority of the form `user@host:port`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, address) = authority.split_once('@').map_or((None, authority), |(user, rest)| (Some(user), rest));
    allows(user.unwrap_or(""), USER)?;
    let (host, port) = match address.starts_with('[') {
        true => address.split_at(address.find(']')? + 1),
        false => address.split_at(address.find(':').unwrap_or(address.len())),
    };
    let is_port = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i32>().is_ok();
    require(matches!(port, "" | ":") || port.strip_prefix(':').is_some_and(is_port))?;
    require(is_ipv6(host) || is_ipv4(host) || is_host_name(host)).map(|()| (user, host))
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

fn allows(part: &str, extra: &[u8]) -> Option<()> {
    let is_allowed = |(at, c): (usize, char)| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '-' | '!' | '.' | '~' | '\'' | '(' | ')' | '*' => true,
        '%' => part.as_bytes().get(at + 1..at + 3).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit)),
        _ if c.is_ascii() => extra.contains(&(c as u8)),
        _ => !c.is_control() && !c.is_whitespace(),
    };
    require(part.char_indices().all(is_allowed))
}

fn split_off(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
