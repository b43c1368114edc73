// Runs in each frame before the page's own scripts.
{
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) {
    delete window[name];
  }

  const blocked = (window.__blocked = new Set());
  addEventListener("securitypolicyviolation", (event) => blocked.add(event.effectiveDirective));

  // For an address such as mailto:, Chromium would start another program.
  navigation.addEventListener("navigate", (event) => {
    if (window === top && !/^https?:/.test(event.destination.url)) event.preventDefault();
  });
}
