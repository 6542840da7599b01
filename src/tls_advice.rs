//! Says what the usual faults of a home-made certificate mean, since rustls only names them.

const ADVICE: [(&str, &str); 2] = [
    (
        "CaUsedAsEndEntity",
        "the certificate is marked as an authority, as `openssl req -x509` does by default; make it with `-addext basicConstraints=CA:FALSE`",
    ),
    (
        "UnsupportedCertVersion",
        "the certificate is of X.509 version 1, as `openssl x509 -req` makes without extensions; sign it with `-extfile FILE`, where FILE holds `basicConstraints=CA:FALSE`",
    ),
];

/// The advice for an error of rustls, or else the error itself.
pub(crate) fn explain(error: &str) -> String {
    let advice = ADVICE.iter().find(|(name, _)| error.contains(name));
    advice.map_or(error, |(_, advice)| advice).to_owned()
}

/// The layers above it say only "transport error".
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    explain(&error.to_string())
}
