"""Calling a vendor over HTTP/1.1.

llhttp parses the replies. The little around it is written here, because a forget makes eight calls, and aiohttp's
client spends four times the CPU on each for things that a proxy must not do: cookies, redirects, decoding.
"""
