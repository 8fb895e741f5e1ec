// A WebGL program whose uniforms are set by name.

/** @typedef {Record<string, number | boolean | number[]>} Uniforms */

export class Program {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string[]} sources of the vertex shader and the fragment shader
   */
  constructor(gl, sources) {
    this.gl = gl;
    this.program = /** @type {WebGLProgram} */ (gl.createProgram());
    const shaders = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].map((type, i) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, sources[i]);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
      return shader;
    });
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = shaders.map((shader) => gl.getShaderInfoLog(shader));
      throw new Error(`The 3D view could not start: ${logs.join("")}${gl.getProgramInfoLog(this.program)}`);
    }
    this.uniforms = Array.from({ length: gl.getProgramParameter(this.program, gl.ACTIVE_UNIFORMS) }, (_, i) => {
      const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(this.program, i));
      return { name: name.replace("[0]", ""), type, location: gl.getUniformLocation(this.program, name) };
    });
  }

  /** @param {Uniforms} values for each of its uniforms; others are ignored */
  use(values) {
    const { gl } = this;
    gl.useProgram(this.program);
    for (const { name, type, location } of this.uniforms) {
      const numbers = [values[name]].flat().map(Number);
      if (type === gl.FLOAT) gl.uniform1fv(location, numbers);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, numbers);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, numbers);
      else if (type === gl.FLOAT_MAT3) gl.uniformMatrix3fv(location, false, numbers);
      else gl.uniform1iv(location, numbers);
    }
  }
}
