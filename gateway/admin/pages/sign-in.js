"use strict";
// Fetches the console with the token in a header, and puts it in this page's place.
(() => {
  async function signIn(token) {
    const response = await fetch("console", {headers: {Authorization: `Bearer ${token}`}});
    if (!response.ok) throw new Error("That token is not accepted.");
    sessionStorage.setItem("memwarden-token", token);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // A parsed script never runs. Its copy does, if its hash is in the content security policy.
    const parsed = page.querySelector("script"), script = document.createElement("script");
    script.textContent = parsed.textContent;
    parsed.remove();
    document.body.replaceChildren(...page.body.childNodes);
    document.body.append(script);
  }

  function attempt(token) {
    signIn(token).catch((error) => {
      sessionStorage.removeItem("memwarden-token");
      document.getElementById("refusal").textContent = error.message;
    });
  }

  document.getElementById("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(document.getElementById("token").value.trim());
  });
  const remembered = sessionStorage.getItem("memwarden-token");
  if (remembered) attempt(remembered);
})();
