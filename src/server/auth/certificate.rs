//! The name that a client certificate gives its tenant.

use std::net::IpAddr;

use x509_parser::extensions::GeneralName;

use crate::server::printable::printable;

/// Its first subject alternative name, or else its common name.
pub(super) fn tenant_name(der: &[u8]) -> Option<String> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    let alternatives = certificate.subject_alternative_name().ok().flatten();
    let alternative =
        alternatives.and_then(|names| names.value.general_names.iter().find_map(spell));
    let common =
        || Some(certificate.subject().iter_common_name().next()?.as_str().ok()?.to_owned());
    alternative
        .or_else(common)
        .filter(|name| !name.is_empty())
        .map(|name| printable(name.as_bytes()))
}

fn spell(name: &GeneralName) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) | GeneralName::URI(name) | GeneralName::RFC822Name(name) => {
            Some(name.to_owned())
        }
        GeneralName::IPAddress(bytes) => <[u8; 4]>::try_from(bytes)
            .map(IpAddr::from)
            .or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from))
            .map(|address| address.to_string())
            .ok(),
        _ => None,
    }
}
