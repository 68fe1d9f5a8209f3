"""The names that socket and asyncio import. A loop has no sockets, so using one fails."""

import errno as _errno
import sys as _sys

AF_UNSPEC, AF_INET, AF_INET6 = 0, 2, 10
SOCK_STREAM, SOCK_DGRAM = 1, 2
IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP = 0, 6, 17
SOL_SOCKET, SO_REUSEADDR, SO_KEEPALIVE, SOMAXCONN = 1, 2, 9, 128
SHUT_RD, SHUT_WR, SHUT_RDWR = 0, 1, 2
AI_PASSIVE, TCP_NODELAY = 1, 1

has_ipv6 = False
error = OSError
timeout = TimeoutError
_default_timeout = None


class gaierror(OSError):
    pass


class herror(OSError):
    pass


def _refuse(*args, **kwargs):
    raise OSError(_errno.ENOTSUP, "a loop has no sockets: make HTTP requests through the package rssrun")


class socket:
    __slots__ = ()
    __init__ = _refuse


SocketType = socket
dup = getaddrinfo = getnameinfo = gethostbyname = gethostbyaddr = socketpair = _refuse


def gethostname():
    return "localhost"


def getdefaulttimeout():
    return _default_timeout


def setdefaulttimeout(seconds):
    global _default_timeout
    _default_timeout = seconds


def htons(number):
    return int.from_bytes(number.to_bytes(2, _sys.byteorder), "big")


def htonl(number):
    return int.from_bytes(number.to_bytes(4, _sys.byteorder), "big")


ntohs, ntohl = htons, htonl


def inet_pton(family, text):
    import ipaddress

    try:
        return (ipaddress.IPv4Address if family == AF_INET else ipaddress.IPv6Address)(text).packed
    except ValueError:
        raise OSError("illegal IP address string passed to inet_pton") from None


def inet_ntop(family, packed):
    import ipaddress

    return str((ipaddress.IPv4Address if family == AF_INET else ipaddress.IPv6Address)(packed))
