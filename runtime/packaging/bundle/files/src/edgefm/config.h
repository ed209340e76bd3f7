/* The runtime's options, for a build system that cannot pass -D to a library, such as Arduino's.
 * Only the runtime's own sources include this file. */

/* Keeps only the parts that `edgefm inspect` lists for your models. */
/* #define EDGEFM_OMIT_PARTS ~(0U | EDGEFM_PART_FM | EDGEFM_PART_INT8) */

/* Omits the text of statuses. */
/* #define EDGEFM_MESSAGE_TEXT 0 */
