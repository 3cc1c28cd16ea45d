// Chosen files are checked before they are sent, and each gets its picture and a field for its alt text.
for (const input of all("input[data-image-bytes]")) {
  const chosen = one("#chosen");
  const isVideo = file => file.type.startsWith("video/");
  const limit = file => +((isVideo(file) && input.dataset.videoBytes) || input.dataset.imageBytes);
  const row = file => {
    const copy = one("#chosen-file").content.cloneNode(true);
    one("span", copy).textContent = `Alt text for ${file.name}`;
    const image = one("img", copy);
    image.onerror = () => image.remove();
    if (!isVideo(file)) image.src = URL.createObjectURL(file);
    return copy;
  };
  const show = () => {
    const files = [...input.files];
    const large = files.find(file => file.size > limit(file));
    input.setCustomValidity(large ? `${large.name} is over the limit of ${limit(large) / 1e6} MB.` : "");
    if (large) input.reportValidity();
    chosen?.replaceChildren(...files.map(row));
  };
  input.addEventListener("change", show);
  show();
}
