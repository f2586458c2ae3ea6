//! Parses Java's regular expressions.

use std::fmt::{self, Display};

use tidelink_runtime::{Error, Result};

/// Bounds the recursion of the parser and of all that walks its tree.
const DEEPEST_GROUP: usize = 50;

/// A parsed expression.
pub(super) enum Node {
    /// One character, in the syntax of the `regex` crate.
    Char(String),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Capture(usize, Box<Node>),
    Repeat {
        node: Box<Node>,
        least: u32,
        most: Option<u32>,
        greedy: bool,
    },
    Look {
        node: Box<Node>,
        behind: bool,
        negated: bool,
    },
    Atomic(Box<Node>),
    Backreference(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    End,
    LineStart,
    LineEnd,
    WordBoundary(bool),
}

/// Writes the syntax of the `regex` crate, and fails on what that crate cannot match.
impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Char(syntax) => f.write_str(syntax),
            Self::Anchor(anchor) => f.write_str(match anchor {
                Anchor::Start => r"\A",
                Anchor::End => r"\z",
                Anchor::LineStart => "(?mR:^)",
                Anchor::LineEnd => "(?mR:$)",
                Anchor::WordBoundary(true) => r"\b",
                Anchor::WordBoundary(false) => r"\B",
            }),
            Self::Sequence(nodes) => nodes.iter().try_for_each(|node| node.fmt(f)),
            Self::Choice(nodes) => {
                for (index, node) in nodes.iter().enumerate() {
                    write!(f, "{}{node}", if index == 0 { "(?:" } else { "|" })?;
                }
                f.write_str(")")
            }
            Self::Capture(_, node) => write!(f, "({node})"),
            Self::Repeat { node, least, most, greedy } => {
                let most = most.map_or(String::new(), |most| most.to_string());
                write!(f, "(?:{node}){{{least},{most}}}{}", if *greedy { "" } else { "?" })
            }
            Self::Look { .. } | Self::Atomic(_) | Self::Backreference(_) => Err(fmt::Error),
        }
    }
}

/// The tree of `pattern`, and its number of groups. An `Invalid` error is one in Java too.
pub(super) fn parse(pattern: &str) -> Result<(Node, usize)> {
    let mut parser = Parser { rest: pattern, flags: String::new(), groups: Vec::new() };
    let node = parser.choice(0)?;
    if parser.rest.is_empty() { Ok((node, parser.groups.len())) } else { Err(malformed()) }
}

fn malformed() -> Error {
    Error::invalid("malformed regular expression")
}

fn unsupported(syntax: impl Display) -> Error {
    Error::unsupported(format_args!("`{syntax}` in a regular expression"))
}

fn literal(c: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(c))
}

struct Parser<'a> {
    rest: &'a str,
    /// The letters of the flags that are on.
    flags: String,
    /// The name of each group so far, or an empty one.
    groups: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let c = self.rest.chars().next().ok_or_else(malformed)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// Takes the text before `end`, and `end` too.
    fn until(&mut self, end: &str) -> Result<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_once(end).ok_or_else(malformed)?;
        Ok(text)
    }

    fn choice(&mut self, depth: usize) -> Result<Node> {
        let mut branches = vec![self.sequence(depth)?];
        while self.eat("|") {
            branches.push(self.sequence(depth)?);
        }
        Ok(Node::Choice(branches))
    }

    fn sequence(&mut self, depth: usize) -> Result<Node> {
        let mut nodes = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let atom = if self.eat(r"\Q") {
                nodes.extend(self.quoted().chars().map(|c| self.char(literal(c))));
                nodes.pop()
            } else {
                Some(self.atom(depth)?)
            };
            nodes.extend(atom.map(|atom| self.repeated(atom)).transpose()?);
        }
        Ok(Node::Sequence(nodes))
    }

    fn quoted(&mut self) -> &'a str {
        self.until(r"\E").unwrap_or_else(|_| std::mem::take(&mut self.rest))
    }

    fn char(&self, syntax: String) -> Node {
        Node::Char(if self.flags.contains('i') { format!("(?i:{syntax})") } else { syntax })
    }

    fn atom(&mut self, depth: usize) -> Result<Node> {
        let lines = self.flags.contains('m');
        Ok(match self.next()? {
            '(' if depth == DEEPEST_GROUP => {
                return Err(Error::unsupported("so deep a regular expression"));
            }
            '(' => self.group(depth + 1)?,
            '[' => self.class().map(|class| self.char(class))?,
            '.' if self.flags.contains('s') => Node::Char("(?s:.)".into()),
            '.' => Node::Char(r"[^\n\r\x85\u2028\u2029]".into()),
            '^' => Node::Anchor(if lines { Anchor::LineStart } else { Anchor::Start }),
            '$' => Node::Anchor(if lines { Anchor::LineEnd } else { Anchor::End }),
            '*' | '+' | '?' | '{' => return Err(malformed()),
            '\\' => match self.next()? {
                'A' => Node::Anchor(Anchor::Start),
                'z' | 'Z' => Node::Anchor(Anchor::End),
                c @ ('b' | 'B') => Node::Anchor(Anchor::WordBoundary(c == 'b')),
                c @ '1'..='9' => Node::Backreference(c as usize - '0' as usize),
                'k' if self.eat("<") => {
                    let name = self.until(">")?;
                    let index = self.groups.iter().position(|group| *group == name);
                    Node::Backreference(index.ok_or_else(malformed)? + 1)
                }
                c => self.escape(c).map(|syntax| self.char(syntax))?,
            },
            c => self.char(literal(c)),
        })
    }

    /// Parses what follows `(`.
    fn group(&mut self, depth: usize) -> Result<Node> {
        let outer_flags = self.flags.clone();
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|opening| self.eat(opening));
        let node = if let Some(look) = look {
            let node = self.choice(depth)?.into();
            Node::Look { node, behind: look.contains('<'), negated: look.contains('!') }
        } else if self.eat("?>") {
            Node::Atomic(self.choice(depth)?.into())
        } else if !self.rest.starts_with("?<") && self.eat("?") {
            if self.set_flags()? == ')' {
                return Ok(Node::Sequence(Vec::new()));
            }
            self.choice(depth)?
        } else {
            let name = if self.eat("?<") { self.until(">")? } else { "" };
            self.groups.push(name);
            Node::Capture(self.groups.len(), self.choice(depth)?.into())
        };
        self.flags = outer_flags;
        if self.eat(")") { Ok(node) } else { Err(malformed()) }
    }

    /// Parses flags, and returns the `:` or `)` after them.
    fn set_flags(&mut self) -> Result<char> {
        let mut on = true;
        loop {
            match self.next()? {
                end @ (':' | ')') => return Ok(end),
                '-' => on = false,
                flag @ ('i' | 'm' | 's' | 'u') if on => self.flags.push(flag),
                flag @ ('i' | 'm' | 's' | 'u') => self.flags.retain(|set| set != flag),
                flag @ ('d' | 'x' | 'U') => return Err(unsupported(format_args!("(?{flag})"))),
                _ => return Err(malformed()),
            }
        }
    }

    fn repeated(&mut self, node: Node) -> Result<Node> {
        let (least, most) = if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if self.eat("?") {
            (0, Some(1))
        } else if self.eat("{") {
            let bounds = self.until("}")?;
            let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
            let number = |text: &str| text.parse::<u32>().map_err(|_| malformed());
            (number(least)?, (!most.is_empty()).then(|| number(most)).transpose()?)
        } else {
            return Ok(node);
        };
        if most.is_some_and(|most| most < least) {
            return Err(malformed());
        }
        let greedy = !self.eat("?");
        let repeat = Node::Repeat { node: node.into(), least, most, greedy };
        Ok(if greedy && self.eat("+") { Node::Atomic(repeat.into()) } else { repeat })
    }

    /// Parses what follows `[`.
    fn class(&mut self) -> Result<String> {
        let (mut syntax, mut depth) = (String::from("["), 1);
        // Whether the last item is a character at which a range can start.
        let mut after_char = false;
        while depth > 0 {
            let opened = syntax.ends_with('[');
            let item = match self.next()? {
                '^' if opened => "^".into(),
                '[' => "[".into(),
                ']' if !opened && !syntax.ends_with("[^") => "]".into(),
                '&' if self.eat("&") => "&&".into(),
                '-' if after_char && !self.rest.starts_with([']', '[']) => "-".into(),
                '\\' if self.eat("Q") => self.quoted().chars().map(literal).collect(),
                '\\' => self.next().and_then(|c| self.escape(c))?,
                c => literal(c),
            };
            depth += i32::from(item == "[") - i32::from(item == "]");
            after_char = item.starts_with(r"\x") && !syntax.ends_with('-');
            syntax += &item;
        }
        Ok(syntax)
    }

    /// The character or class for which `\` and `c` stand. Java's short classes are ASCII only.
    fn escape(&mut self, c: char) -> Result<String> {
        let negation = if c.is_ascii_uppercase() { "^" } else { "" };
        let code = |digits: Result<&str>, radix| {
            let code = u32::from_str_radix(digits?, radix).map_err(|_| malformed())?;
            char::from_u32(code)
                .map(literal)
                .ok_or_else(|| unsupported(format_args!(r"\u{code:X}")))
        };
        Ok(match c {
            'd' | 'D' => format!("[{negation}0-9]"),
            'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
            's' | 'S' => format!(r"[{negation} \t-\r]"),
            'h' | 'H' => format!(r"[{negation}\t\p{{Zs}}]"),
            'p' | 'P' => {
                let name = if self.eat("{") { self.until("}")? } else { self.take(1)? };
                const POSIX: &str = "Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space";
                if POSIX.split(' ').any(|posix| posix == name) {
                    format!("[{negation}[:{}:]]", name.to_ascii_lowercase())
                } else {
                    format!(r"\{c}{{{name}}}")
                }
            }
            't' | 'n' | 'r' | 'f' | 'a' => format!(r"\{c}"),
            'e' => literal('\x1b'),
            'x' if self.eat("{") => code(self.until("}"), 16)?,
            'x' => code(self.take(2), 16)?,
            'u' => code(self.take(4), 16)?,
            '0' => {
                let digits = self.rest.chars().take(3).take_while(|c| c.is_digit(8)).count();
                code(self.take(digits), 8)?
            }
            'c' | 'v' | 'V' | 'G' | 'R' | 'X' | 'N' => {
                return Err(unsupported(format_args!(r"\{c}")));
            }
            _ if c.is_ascii_alphanumeric() => return Err(malformed()),
            _ => literal(c),
        })
    }

    fn take(&mut self, bytes: usize) -> Result<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_at_checked(bytes).ok_or_else(malformed)?;
        Ok(text)
    }
}
