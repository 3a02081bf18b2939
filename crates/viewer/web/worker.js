// Reads and decodes one input for the page. The first message opens it, and the rest are requests.

import init, { handOver, Reader } from "./viewer.js";

const abandon = new Map();
let reader;

async function open({ module, files, input, scene }) {
  await init({ module_or_path: module });
  files.forEach((file, path) => handOver(path, file));
  return Reader.open(input, scene);
}

onmessage = async ({ data }) => {
  const { id, request } = data;
  if (data.module) {
    reader = open(data);
  } else if (request) {
    const abandoned = new Promise((resolve) => abandon.set(id, resolve));
    const answer = await (await reader).answer(request, abandoned);
    abandon.get(id)();
    abandon.delete(id);
    if (answer) postMessage({ id, answer }, [answer.buffer]);
  } else {
    abandon.get(id)?.();
  }
};

onunhandledrejection = ({ reason }) => postMessage({ failure: `${reason}` });
