"use strict";

const comments = document.getElementById("comments");
const problem = document.getElementById("problem");

async function request(url, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify({ body }) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

function report(error) {
  problem.textContent = error instanceof TypeError ? "The demo has stopped." : error.message;
  problem.hidden = false;
}

// Only comments that changed are replaced, so open folds and unsaved edits stay.
async function refresh() {
  const page = new DOMParser().parseFromString(await request("."), "text/html");
  for (const shown of [...comments.children]) {
    if (!page.getElementById(shown.id)) shown.remove();
  }
  for (const fresh of page.querySelectorAll("#comments > article")) {
    const shown = document.getElementById(fresh.id);
    if (!shown) comments.append(fresh);
    else if (shown.dataset.version !== fresh.dataset.version && !shown.querySelector("form:not([hidden])")) {
      shown.replaceWith(fresh);
    }
  }
}

function toggleEditor(article) {
  for (const part of article.querySelectorAll(":scope > .body, :scope > form")) part.hidden = !part.hidden;
}

document.addEventListener("click", ({ target }) => {
  const article = target.closest("article");
  if (target.dataset.action === "edit") toggleEditor(article);
  if (target.dataset.action === "delete") request(article.dataset.url, "DELETE").catch(report);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = event.target.elements.body;
  const article = event.target.closest("article");
  const saved = article
    ? request(article.dataset.url, "PUT", text.value).then(() => toggleEditor(article))
    : request("comments", "POST", text.value).then(() => (text.value = ""));
  saved.then(() => (problem.hidden = true), report);
});

(async function poll() {
  await refresh().catch(report);
  setTimeout(poll, 700);
})();
