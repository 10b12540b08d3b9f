// A token that was refused leaves the address, and the view in a link is kept for after the login.

document.querySelector("#refused").hidden = !new URLSearchParams(location.search).has("token");
history.replaceState(null, "", location.pathname + location.hash);
document.querySelector("form").action = `./${location.hash}`;
