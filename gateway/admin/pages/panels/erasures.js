// Operators' erasures, a page at a time. The time range does not apply.

panel({
  id: "erasures",
  title: "Erasures",
  request: (view) => ["erasures", {about: view.subject, before: pagesOf(view, "erasures").at(-1)}],
  controls: (view, memo) => [
    pager(view, "erasures", memo.older),
    html("div", {class: "filters", key: "filters"},
      idForm("Subject, scope or record", view.subject, "Find", (subject) => go({subject, erasures: null}))),
  ],
  draw({erasures, older}, view, memo) {
    memo.older = older;
    if (erasures.length) return html("ul", {onkeydown: moveBetweenRows}, erasures.map((each) => erasureRow(each, view.tenant, memo)));
    if (view.erasures) return empty("No older erasure is kept.");
    return empty(view.subject ? `No erasure that is kept is about ${view.subject}.` : "No erasure has been asked for. Start one with memwarden erase.");
  },
});
