"""The report's style sheet. The series' colours are Okabe and Ito's, which suit most eyes."""

_SERIES = (
    "var(--ink)",
    "#e69f00",
    "#0a84c9",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#8a7f2c",
)


def colour(number: int) -> str:
    """The class of a series. The first, the reference's, is never used again."""
    return f"s{number and (number - 1) % (len(_SERIES) - 1) + 1}"


CSS = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2430; --soft: #5b6675;
  --rule: #e3e7ec; --real: #c9d1db; --virtual: #d9cff5; --zone: #2f9e6a; }
@media screen and (prefers-color-scheme: dark) { :root { --page: #11151b; --card: #1a2029;
  --ink: #e7ebf0; --soft: #9ba7b6; --rule: #2c3541; --real: #465262; --virtual: #52447f; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink);
  font: 15px/1.5 Inter, system-ui, -apple-system, "Segoe UI", sans-serif; }
main { max-width: 1100px; margin: 0 auto; padding: 40px 20px; }
h1 { margin: 2px 0 6px; font-size: 28px; line-height: 1.25; letter-spacing: -.02em; }
h2 { margin: 0; font-size: 18px; letter-spacing: -.01em; }
h3 { margin: 20px 0 8px; font-size: 14px; }
h1, h3, p, li, dd { overflow-wrap: anywhere; }
p { margin: 4px 0 14px; color: var(--soft); }
.brand { margin: 0; font-size: 13px; font-weight: 600; }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 0 0 22px; font-size: 14px; }
nav a { color: var(--soft); text-underline-offset: 4px; text-decoration-color: var(--real); }
nav a:hover { color: var(--ink); }
section, .card { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
section { margin: 18px 0; padding: 22px 24px; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); gap: 12px; }
.card { padding: 14px 18px; color: var(--soft); font-size: 13px; }
.card b { display: block; color: var(--ink); font-size: 26px; font-weight: 600; line-height: 1.35;
  letter-spacing: -.02em; }
.card small { margin-left: 4px; color: var(--soft); font-size: 14px; font-weight: 400; }
#notes { border-left: 4px solid #e69f00; }
#notes ul { margin: 8px 0 0; padding-left: 20px; }
.scroll { overflow-x: auto; }
table { width: 100%; margin: 4px 0 10px; border-collapse: collapse; font-size: 14px; }
th, td { padding: 7px 10px; border-bottom: 1px solid var(--rule); }
th { color: var(--soft); font-size: 12.5px; font-weight: 600; vertical-align: bottom; }
td { white-space: nowrap; }
tbody tr:hover { background: var(--page); }
.text { text-align: left; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
summary { margin: 12px 0 6px; cursor: pointer; font-size: 14px; font-weight: 600; }
dl { display: grid; grid-template-columns: minmax(90px, max-content) 1fr; gap: 6px 24px;
  margin: 12px 0 0; font-size: 14px; }
dt { font-weight: 600; }
dd { margin: 0; color: var(--soft); }
.beside { display: flex; flex-wrap: wrap; gap: 0 40px; align-items: flex-start; }
.beside > div { flex: 2 1 auto; }
.beside > dl { display: block; flex: 1 1 240px; font-size: 13px; }
.beside dd { margin-bottom: 12px; }
footer { color: var(--soft); font-size: 13px; text-align: center; }
.chart > svg { display: block; width: 100%; min-width: 680px; margin-top: 8px; }
text { fill: var(--soft); font-size: 12px; }
.middle, .name { text-anchor: middle; }
.end { text-anchor: end; }
.left { text-anchor: start; }
.name { font-size: 11px; pointer-events: none; }
.row { fill: var(--ink); }
.grid, .frame { fill: none; stroke: var(--rule); }
.line { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round;
  stroke-linecap: round; }
.line.thin { stroke-width: 1.3; opacity: .85; }
.line.person { stroke-width: 1.5; stroke-dasharray: 5 5; }
.line:hover { stroke-width: 3.5; }
.band { fill: var(--c); opacity: .18; }
.start { fill: var(--card); stroke: var(--c); stroke-width: 2; }
.finish, .body, rect.idle, rect.full, rect.partial, rect.failed { fill: var(--c); }
path.body { fill-opacity: .85; stroke: var(--c); stroke-width: .8; stroke-linejoin: round; }
path.body.surface { --c: var(--real); fill-opacity: .15; }
path.body.zone { fill-opacity: .1; stroke-width: 1.2; stroke-dasharray: 4 3; }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 2px 20px;
  margin: 4px 0 10px;
  padding: 0; list-style: none; color: var(--soft); font-size: 13px; }
i { display: inline-block; width: 12px; height: 12px; margin-right: 7px; border-radius: 3px;
  background: var(--c); vertical-align: -1px; }
i.key { width: 18px; height: 3px; vertical-align: middle; }
i.person { background: repeating-linear-gradient(90deg, var(--c) 0 4px, transparent 0 7px); }
i.zone { background: none; border: 1px dashed var(--c); }
.real { --c: var(--real); } .virtual { --c: var(--virtual); } .zone { --c: var(--zone); }
.person { --c: var(--soft); } .idle { --c: var(--rule); } .full { --c: #009e73; }
.partial { --c: #e69f00; } .failed { --c: #d1403a; }
.axis-x { --c: #d55e00; } .axis-y { --c: #009e73; } .axis-z { --c: #0a84c9; }
.zone-intimate { --c: #d1403a; } .zone-personal { --c: #e69f00; } .zone-social { --c: #9fb6c9; }
.zone-public { --c: transparent; }
@media print { body { background: none; } nav { display: none; } section { break-inside: avoid; }
  i { print-color-adjust: exact; } }
""" + "".join(f".s{number} {{ --c: {value}; }}\n" for number, value in enumerate(_SERIES))
