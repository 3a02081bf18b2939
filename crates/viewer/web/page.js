// Starts the viewer, or says why it cannot start.

import { listen, showFailure } from "./host.js";
import init, { handOver, start } from "./viewer.js";

const NO_WEBGPU = window.isSecureContext
  ? "brickyard needs WebGPU, and this browser offers none. Use a recent Chrome, Edge, Firefox or Safari, with hardware " +
    "acceleration on. On Linux, WebGPU may have to be enabled in the browser's flags."
  : "brickyard needs WebGPU, which browsers offer only over https or from localhost. Reach this server through an SSH " +
    "tunnel, or serve it over https.";

try {
  if (!(await navigator.gpu?.requestAdapter())) {
    showFailure(NO_WEBGPU);
  } else {
    const module = await WebAssembly.compileStreaming(fetch("viewer_bg.wasm"));
    await init({ module_or_path: module });
    listen(module, handOver);
    await start(document.querySelector("canvas"));
    document.querySelector("#message").hidden = true;
    document.querySelector("canvas").focus();
  }
} catch (error) {
  showFailure(`brickyard could not start: ${error}`);
}
