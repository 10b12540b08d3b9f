// Every 15th of the 256 colours of "inferno" (Smith and van der Walt, CC0), which the report's pictures use too.
const STOPS = `000003 090621 1d0c45 370961 500d6c 68166e 801f6b 982765 af315b
  c53d4d d94d3d e8612b f37918 fa9306 fbb014 f8cd37 f1e968 fcfea4`
  .split(/\s+/)
  .map((hex) => hex.match(/../g).map((part) => Number.parseInt(part, 16)));

function colourOf(shade) {
  const place = (shade * (STOPS.length - 1)) / 255;
  const [below, above] = [STOPS[Math.floor(place)], STOPS[Math.ceil(place)]];
  return [...below.map((part, index) => Math.round(part + (place % 1) * (above[index] - part))), 255];
}

/** Red, green, blue and opacity for each of 256 shades. */
export default Array.from({ length: 256 }, (_, shade) => colourOf(shade));
