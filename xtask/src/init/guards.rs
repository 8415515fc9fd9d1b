//! The conditions that a CMake command stands under, as far as they can be told without running it.

/// What CMake says of the system that it builds for.
const SYSTEMS: [(&str, bool); 4] = [
    ("UNIX", cfg!(unix)),
    ("LINUX", cfg!(target_os = "linux")),
    ("APPLE", cfg!(target_os = "macos")),
    ("WIN32", cfg!(windows)),
];

#[derive(Clone)]
pub enum Guard {
    On(String),
    Off(String),
    Never,
    /// Any other condition, or a function's body.
    Unknown,
}

/// All of them must hold.
pub type Guards = Vec<Guard>;

/// An open `if`, function or folder.
#[derive(Default)]
pub struct Block {
    own: Guards,
    /// That no earlier branch was taken.
    earlier: Guards,
}

impl Block {
    pub fn under(guard: Guard) -> Self {
        Self { own: vec![guard], ..Self::default() }
    }

    pub fn when(condition: &[String]) -> Self {
        Self { own: parse(condition), ..Self::default() }
    }

    /// Goes on to `elseif`, or with no condition to `else`.
    pub fn otherwise(&mut self, condition: Option<&[String]>) {
        self.earlier.extend(opposite(&self.own));
        self.own = condition.map(parse).unwrap_or_default();
    }

    pub fn guards(&self) -> impl Iterator<Item = Guard> {
        self.earlier.iter().chain(&self.own).cloned()
    }
}

fn parse(condition: &[String]) -> Guards {
    let variable = |word: &str| {
        let name = word.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or(word);
        match SYSTEMS.iter().find(|(system, _)| *system == name) {
            Some((_, true)) => Vec::new(),
            Some((_, false)) => vec![Guard::Never],
            None if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                vec![Guard::On(name.to_owned())]
            }
            None => vec![Guard::Unknown],
        }
    };
    let terms = condition.split(|word| word == "AND").map(|term| match term {
        [word] => Some(variable(word)),
        [not, word] if not == "NOT" => Some(opposite(&variable(word))),
        _ => None,
    });
    terms.collect::<Option<Vec<_>>>().map_or(vec![Guard::Unknown], |terms| terms.concat())
}

fn opposite(guards: &[Guard]) -> Guards {
    match guards {
        [] => vec![Guard::Never],
        [Guard::Never] => Vec::new(),
        [Guard::On(name)] => vec![Guard::Off(name.clone())],
        [Guard::Off(name)] => vec![Guard::On(name.clone())],
        _ => vec![Guard::Unknown],
    }
}

impl Guard {
    /// The variable that must be on, if that is all it asks.
    pub fn switch(&self) -> Option<&String> {
        if let Self::On(name) = self { Some(name) } else { None }
    }

    /// `None` if it cannot be told from the variables' values.
    pub fn holds(&self, value: impl Fn(&String) -> Option<bool>) -> Option<bool> {
        match self {
            Self::On(name) => value(name),
            Self::Off(name) => value(name).map(|on| !on),
            Self::Never => Some(false),
            Self::Unknown => None,
        }
    }
}
