const answer = await fetch("latest.json", { cache: "no-cache" });
/** @type {{ sequence: number }} */
const pointer = await answer.json();
location.replace(`support-${Number(pointer.sequence)}.html${location.hash}`);
