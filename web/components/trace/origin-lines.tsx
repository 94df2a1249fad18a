import { useEffect, useRef, useState } from 'react';
import { distinct } from '../../../src/util/index.ts';
import { markOf } from './origin-link.tsx';

/** More permanent lines than this would hide each other. The rest are drawn on hover or focus. */
const MAX_PERMANENT_LINES = 12;
const [LANES, LANE, CORNER] = [4, 5, 6];

interface Line {
  key: string;
  trust: string | null;
  path: string;
  /** The parts of the source text to highlight. */
  boxes: DOMRect[];
}

/** Each line runs from a link, along the frame's right margin, up to the text that the argument came from. */
function linesIn(frame: Element, active: Element | null): Line[] {
  const { left, top, width } = frame.getBoundingClientRect();
  const within = ({ x, y, width, height }: DOMRect) => new DOMRect(x - left, y - top, width, height);
  const permanent = [...frame.querySelectorAll('.origin-link[data-trust="suspect"]')].slice(
    0,
    MAX_PERMANENT_LINES,
  );
  const margin = width - (LANES + 1) * LANE;
  return distinct([...permanent, ...(active ? [active] : [])]).flatMap((link, index) => {
    const mark = markOf(link);
    const boxes = mark?.checkVisibility() ? [...mark.getClientRects()].map(within) : [];
    const to = boxes[0];
    if (!to) return [];
    const from = within(link.getBoundingClientRect());
    const [start, end] = [from.top + from.height / 2, to.top + to.height / 2];
    const lane = width - 2 - (LANES - 1 - (index % LANES)) * LANE;
    const bend = `H${lane - CORNER} q${CORNER} 0 ${CORNER} -${CORNER} V${end + CORNER} q0 -${CORNER} -${CORNER} -${CORNER}`;
    const path = `M${from.right} ${start} ${bend} H${margin - 8} m5 -4 l-5 4 l5 4`;
    return {
      key: `${index}`,
      trust: link.getAttribute('data-trust'),
      path,
      boxes: link === active ? boxes : [],
    };
  });
}

/** Draws over its parent. It reads the page and keeps its own state, so hovering over a link renders no step again. */
export function OriginLines() {
  const svg = useRef<SVGSVGElement>(null);
  const [lines, setLines] = useState<Line[]>([]);

  useEffect(() => {
    const frame = svg.current?.parentElement;
    if (!frame) return;
    let active: Element | null = null;
    const draw = () => setLines(linesIn(frame, active));
    function follow() {
      const link =
        frame?.querySelector('.origin-link:hover') ?? frame?.querySelector('.origin-link:focus') ?? null;
      if (link === active) return;
      active = link;
      draw();
    }
    const observer = new ResizeObserver(draw);
    observer.observe(frame);
    const listening = new AbortController();
    for (const event of ['pointerover', 'pointerleave', 'focusin', 'focusout'])
      frame.addEventListener(event, follow, { signal: listening.signal });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, []);

  return (
    <svg ref={svg} className="origin-lines" aria-hidden="true">
      {lines.map(({ key, trust, path, boxes }) => (
        <g key={key} data-trust={trust}>
          <path d={path} />
          {boxes.map(({ x, y, width, height }) => (
            <rect key={`${x} ${y}`} {...{ x, y, width, height }} rx={2} />
          ))}
        </g>
      ))}
    </svg>
  );
}
