//! The one spelling of a host, and which hosts lie inside a machine or its network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Host;

/// No public name ends in these.
const PRIVATE_ENDINGS: [&str; 5] =
    [".localhost", ".localdomain", ".local", ".internal", ".home.arpa"];

/// In lower case and Punycode, with an address in its usual notation. Wildcards pass through.
pub(crate) fn canonical(host: &str) -> String {
    let host = host.trim().trim_end_matches('.');
    match host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)) {
        Ok(Host::Ipv6(address)) => address.to_canonical().to_string(),
        Ok(host) => host.to_string(),
        Err(_) => host.to_owned(),
    }
}

/// As far as its spelling shows. A public name can still resolve to a private address.
pub fn is_private_host(host: &str) -> bool {
    let host = canonical(host);
    match host.parse() {
        Ok(IpAddr::V4(address)) => is_private_v4(address),
        Ok(IpAddr::V6(address)) => is_private_v6(address),
        Err(_) => !host.contains('.') || PRIVATE_ENDINGS.iter().any(|end| host.ends_with(end)),
    }
}

/// 198.18.0.0/15 is left out, as tunnels hand out its addresses for every public name.
fn is_private_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        // This host, carriers and VPNs, protocols' own, multicast and above, Azure's host agent.
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [224..=255, ..] | [168, 63, 129, 16]
    );
    is_special || address.is_private() || address.is_loopback() || address.is_link_local()
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 lead to an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_private_v4((u32::from(high) << 16 | u32::from(low)).into())
        }
        [first, ..] => !(0x2000..0x4000).contains(&first),
    }
}
