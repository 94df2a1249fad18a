export {
  attachmentText,
  isFetched,
  kindOfPart,
  placeholderFor,
  printable,
  tableOf,
  unseenInAttachment,
  unseenInPart,
  withoutCacheMarkers,
} from './common/content-parts.ts';
export { groupBlocks } from './group-blocks.ts';
export { type Node, nodeAt, nodesAt, ShapeError, textAt } from './common/json-node.ts';
