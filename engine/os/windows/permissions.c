/* A result takes the access control list of the file or folder that it will replace. */
#include "engine/os/windows/files.h"

#include <aclapi.h>

static bool is_all_inherited(ACL *list) {
    void *entry;
    for (DWORD i = 0; GetAce(list, i, &entry); i++)
        if (!(((ACE_HEADER *)entry)->AceFlags & INHERITED_ACE))
            return false;
    return true;
}

/* That needs a handle of its own, since a share may refuse the right and yet let us write. A file
 * cannot be opened while it is marked for deletion. Only a nameless file's handle may unmark it. */
static void set_list(HANDLE file, ACL *list, bool is_protected) {
    bool is_nameless = lp_delete_on_close(file, false);
    lp_wide_path path;
    HANDLE again =
        lp_final_path(file, &path) ? lp_open_existing(&path, READ_CONTROL | WRITE_DAC) : NULL;
    if (is_nameless)
        lp_delete_on_close(file, true);
    if (!again)
        return;
    SECURITY_INFORMATION inheritance =
        is_protected ? PROTECTED_DACL_SECURITY_INFORMATION : UNPROTECTED_DACL_SECURITY_INFORMATION;
    SetSecurityInfo(again, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inheritance, NULL, NULL,
                    list, NULL);
    CloseHandle(again);
}

/* A list that only came from the folder needs no copy, and FAT has none. One that forbids deleting
 * would keep us from removing the result, after the replacement has failed. */
void lp_fs_copy_mode(const char *from, int to) {
    lp_wide_path path;
    HANDLE earlier = lp_widen_path(from, &path) ? lp_open_existing(&path, READ_CONTROL) : NULL;
    if (!earlier)
        return;
    PSECURITY_DESCRIPTOR security;
    ACL *list;
    DWORD fault = GetSecurityInfo(earlier, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                                  &list, NULL, &security);
    CloseHandle(earlier);
    if (fault)
        return;
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    GetSecurityDescriptorControl(security, &control, &(DWORD){0});
    bool is_protected = control & SE_DACL_PROTECTED;
    if (list && (is_protected || !is_all_inherited(list)) && !lp_may_not_delete(&path))
        set_list(lp_handle_of(to), list, is_protected);
    LocalFree(security);
}
