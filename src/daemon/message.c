/* The messages between the supervisor and the server. */
#include "daemon/message.h"

#include <string.h>
#include <sys/socket.h>

union attachment {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

bool message_send(int socket, struct message message, int attached) {
    struct iovec part = {&message, sizeof message};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    union attachment attachment = {.room = {0}};
    if (attached >= 0) {
        attachment.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(attachment.room + CMSG_LEN(0), &attached, sizeof attached);
        envelope.msg_control = &attachment;
        envelope.msg_controllen = sizeof attachment;
    }
    return sendmsg(socket, &envelope, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof message;
}

bool message_receive(int socket, struct message *message, int *attached) {
    struct iovec part = {message, sizeof *message};
    union attachment attachment = {.room = {0}};
    struct msghdr envelope = {.msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = &attachment,
                              .msg_controllen = attached ? sizeof attachment : 0};
    if (recvmsg(socket, &envelope, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != sizeof *message)
        return false;
    if (attached) {
        *attached = -1;
        if (attachment.header.cmsg_len == CMSG_LEN(sizeof(int)))
            memcpy(attached, attachment.room + CMSG_LEN(0), sizeof *attached);
    }
    return true;
}
