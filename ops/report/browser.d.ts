// What browsers have, and the types that come with TypeScript 4.8 lack.
interface CanvasPath {
  roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}
