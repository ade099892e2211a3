"""The chart of CPU per request, against the bare relay."""

TITLES = {
    "other": "Route outside the profile",
    "search": "Search, 10 results",
    "thinned": "Search, one removed",
    "write": "Write and read-back",
    "forget": "Forget and receipt",
}
COLOURS = {"nginx": "#9aa5b1", "mitmproxy": "#d9a441", "memwarden": "#2563a8"}
LEFT, WIDTH, BAR = 190, 480, 15


def chart(works: dict) -> str:
    rows = {work: {name: each[name]["times_the_relay"] for name in COLOURS} for work, each in works.items()}
    scale, parts, y = WIDTH / max(ratio for row in rows.values() for ratio in row.values()), [], 44
    for work, row in rows.items():
        parts.append(f'<text x="{LEFT - 10}" y="{y + 2 * BAR - 2}" text-anchor="end">{TITLES[work]}</text>')
        for name, ratio in row.items():
            label = f"{ratio:.2f} {name}"
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{ratio * scale:.0f}" height="{BAR}" fill="{COLOURS[name]}"/>'
            )
            parts.append(f'<text x="{LEFT + ratio * scale + 6:.0f}" y="{y + 12}">{label}</text>')
            y += BAR + 2
        y += 12
    title = "CPU per request, in multiples of a bare aiohttp relay. nginx and mitmproxy only relay."
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="880" height="{y}" font-family="sans-serif" font-size="13">'
    frame = f'<rect width="100%" height="100%" fill="white"/><text x="16" y="24" font-weight="bold">{title}</text>'
    return "\n".join([head, frame, *parts, "</svg>\n"])
