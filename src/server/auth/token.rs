//! Bearer tokens, and the rules that a list of them must keep.

use std::collections::HashMap;
use std::fmt;

const SHORTEST_SECRET: usize = 16;
/// Names are logged. One that is shorter than any secret cannot be a secret in the wrong place.
const LONGEST_NAME: usize = SHORTEST_SECRET - 1;
const MOST_WEIGHT: u32 = 1000;

/// A bearer token, and the tenant whose calls carry it.
///
/// A string converts into a token with no name. That is a tenant of its own, named `token-N` by its
/// place in its list, from 1.
#[derive(Clone)]
pub struct Token {
    name: Option<String>,
    pub(crate) secret: String,
    weight: Option<u32>,
}

/// A token that has passed the rules.
pub(crate) struct Grant<'a> {
    pub secret: &'a str,
    pub tenant: String,
    pub weight: u32,
}

impl Token {
    /// Tokens with the same `name` are one tenant. A name has at most 15 characters, and a secret at
    /// least 16. Both are printable ASCII without spaces.
    pub fn new(name: impl Into<String>, secret: impl Into<String>) -> Self {
        Self { name: Some(name.into()), secret: secret.into(), weight: None }
    }

    /// The tenant's share of the workers against other busy tenants: 1 to 1000, and 1 unless set.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        Self { weight: Some(weight), ..self }
    }

    /// The good tokens, and the index and the fault of each bad one. No fault quotes its token.
    pub(crate) fn sift(tokens: &[Self]) -> (Vec<Grant<'_>>, Vec<(usize, &'static str)>) {
        let mut grants = Vec::new();
        let mut faults = Vec::new();
        let mut names_by_secret = HashMap::new();
        // For each tenant its weight, and whether it has a name of its own.
        let mut tenants = HashMap::new();
        for (index, token @ Self { name, secret, weight }) in tokens.iter().enumerate() {
            if let Some(fault) = token.fault() {
                faults.push((index, fault));
                continue;
            }
            let tenant = name.clone().unwrap_or_else(|| format!("token-{}", index + 1));
            let (given, is_named) = tenants.entry(tenant.clone()).or_insert((None, name.is_some()));
            if *names_by_secret.entry(secret).or_insert(name) != name {
                faults.push((index, "gives an earlier token to another tenant"));
            } else if *is_named != name.is_some() {
                faults.push((index, "makes a named token and a bare one share the name token-N"));
            } else if weight.is_some_and(|weight| weight != *given.get_or_insert(weight)) {
                faults.push((index, "has another weight than an earlier token with the same name"));
            } else {
                grants.push(Grant { secret, tenant, weight: 1 });
            }
        }
        for grant in &mut grants {
            grant.weight = tenants[&grant.tenant].0.unwrap_or(1);
        }
        (grants, faults)
    }

    fn fault(&self) -> Option<&'static str> {
        let name = self.name.as_deref().unwrap_or("bare");
        if !name.bytes().chain(self.secret.bytes()).all(|byte| byte.is_ascii_graphic()) {
            Some("is not printable ASCII")
        } else if !(1..=LONGEST_NAME).contains(&name.len()) {
            Some("has a name that is not 1 to 15 characters long; the name goes before the token")
        } else if self.secret.len() < SHORTEST_SECRET {
            Some("has a token of under 16 characters; `openssl rand -hex 16` makes a good one")
        } else if self.weight.is_some_and(|weight| !(1..=MOST_WEIGHT).contains(&weight)) {
            Some("has a weight that is not 1 to 1000")
        } else {
            None
        }
    }
}

impl<Secret: Into<String>> From<Secret> for Token {
    fn from(secret: Secret) -> Self {
        Self { name: None, secret: secret.into(), weight: None }
    }
}

/// Leaves out the name too, which may be a secret in the wrong place.
impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Token").field("weight", &self.weight).finish_non_exhaustive()
    }
}
