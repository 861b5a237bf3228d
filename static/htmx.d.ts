// The part of htmx that the portal's scripts use.

declare const htmx: {
  ajax(method: string, url: string, how: { source: Element; target: Element; swap: string }): Promise<void>;
  swap(what: { text: string; sourceElement: Element; target: Element; swap: string }): Promise<void>;
};

interface HtmxContext {
  sourceElement: HTMLElement;
  sourceEvent?: Event;
  target: HTMLElement;
  confirm?: string;
  fetch?: typeof fetch;
  swap: string;
  hx?: { retarget?: string; trigger?: string };
  request: { action: string; method: string; body: FormData; headers: Record<string, string> };
  response: { status: number; headers: Headers };
}

type HtmxEvent<More = object> = CustomEvent<{ ctx: HtmxContext } & More>;

interface DocumentEventMap {
  "htmx:config:request": HtmxEvent;
  "htmx:confirm": HtmxEvent<{ issueRequest(): void; dropRequest(): void }>;
  "htmx:before:request": HtmxEvent;
  "htmx:before:response": HtmxEvent;
  "htmx:before:swap": HtmxEvent;
  "htmx:after:swap": HtmxEvent;
  "htmx:sse:before:message": CustomEvent<{ message: { data: string; event: string; id: string } }>;
  "htmx:error": CustomEvent<{ ctx?: HtmxContext }>;
}
