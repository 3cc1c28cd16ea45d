// A link that a member follows out of the site tells their best feed what they read.

addEventListener("click", (event) => {
  const post = event.target.closest("a.out")?.closest(".post");
  if (post && one(".me")) navigator.sendBeacon(`/do/${post.id}/click`);
});
