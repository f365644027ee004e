//! Takes gRPC through the proxy that `HTTPS_PROXY` names, as reqwest does by itself for REST.

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;

use super::CONNECT_TIMEOUT;
use crate::client::Error;

pub(super) type Connector = Tunnel<HttpConnector>;

/// Gives none if there is no proxy, or `NO_PROXY` names the endpoint. An emulator never has one.
pub(super) fn for_endpoint(url: &reqwest::Url) -> Result<Option<Connector>, Error> {
    let uri = url.as_str().parse().ok().filter(|_| url.scheme() == "https");
    let Some(proxy) = uri.and_then(|uri| Matcher::from_system().intercept(&uri)) else {
        return Ok(None);
    };
    // The proxy's URL may hold a password, so the message leaves it out.
    if proxy.uri().scheme_str() != Some("http") {
        return Err(Error::local(
            "gRPC can only use a proxy whose URL starts with http://; see HTTPS_PROXY",
        ));
    }
    let mut to_proxy = HttpConnector::new();
    to_proxy.set_nodelay(true);
    to_proxy.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
    Ok(Some(match proxy.basic_auth() {
        Some(credentials) => tunnel.with_auth(credentials.clone()),
        None => tunnel,
    }))
}
