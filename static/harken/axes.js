// Places on a Plotly axis. Times are the plant's wall clock, in milliseconds as if that were UTC.

// Plotly gives a time as milliseconds, or as text that is cut after its last digit other than zero.
export function fromAxis(place) {
  if (typeof place === "number") return place;
  return Date.parse(`${place}${"0000-01-01 00:00:00".slice(place.length)}Z`.replace(" ", "T"));
}

export const toAxis = (place, { type }) => (type === "date" ? wallClock(place, 23) : place);

export const wallClock = (place, length = 19) => new Date(fromAxis(place)).toISOString().slice(0, length);

// Plotly would take milliseconds for a moment, and show it in the browser's zone. Text it leaves be.
export function withWallClock({ data, layout }) {
  if (layout.xaxis?.type !== "date") return { data, layout };
  const text = (time) => (typeof time === "number" ? toAxis(time, layout.xaxis) : time);
  const texts = (of, ...names) => {
    const given = names.filter((name) => name in of && !/paper|domain/.test(of.xref));
    const changed = given.map((name) => [name, Array.isArray(of[name]) ? of[name].map(text) : text(of[name])]);
    return { ...of, ...Object.fromEntries(changed) };
  };
  return {
    data: data.map((trace) => texts(trace, trace.base ? "base" : "x")), // a lying bar's x is a length
    layout: {
      ...layout,
      xaxis: texts(layout.xaxis, "range"),
      shapes: layout.shapes?.map((shape) => texts(shape, "x0", "x1")),
      annotations: layout.annotations?.map((note) => texts(note, "x")),
    },
  };
}
